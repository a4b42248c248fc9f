"""Readers for coverage reports, one module a format."""
