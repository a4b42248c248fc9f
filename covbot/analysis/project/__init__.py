"""Project coverage, and how it compares with the baseline."""
