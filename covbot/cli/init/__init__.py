"""`covbot init`: from what a repository holds to its workflow."""
