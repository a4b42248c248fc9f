"""What covbot knows about each programming language."""
