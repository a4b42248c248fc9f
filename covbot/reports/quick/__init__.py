"""Quick readers for the formats whose reports get large.

A run needs the class of every line in the project, but branches, statements and functions only for the few files
that changed. So a quick reader skims each file's entry for its line classes, and remembers where the entry lies.
The plain reader in `covbot.reports.formats` reads that entry when something asks for more.

A quick reader knows only the layout that the usual tools write. Whatever else it meets, damage included, goes to the
plain reader, so the two give the same result. `tests/reports/test_quick.py` holds them to that.
"""
