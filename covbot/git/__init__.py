"""Everything that covbot asks of git."""
