"""The fallback for languages without a grammar: statements from tokens."""
