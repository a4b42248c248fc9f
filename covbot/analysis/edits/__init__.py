"""Reading source text as statements, to tell new code from moved and reformatted code."""
