"""Pure functions from reports, diffs and source text to an outcome."""
