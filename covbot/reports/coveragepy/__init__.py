"""coverage.py's own formats, settings and analysis."""
