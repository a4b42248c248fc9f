"""Which tests ran each line of a file. coverage.py calls these contexts.

Only advice uses them, for the few files that have gaps. So they are read on demand, and a fault in them costs nothing
but the names.
"""
