"""Snapshots of project coverage, and where they are kept."""
