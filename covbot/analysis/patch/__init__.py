"""Which changed lines count, and why the others do not."""
