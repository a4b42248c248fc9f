"""Matching the paths in a report with the files of the repository."""
