"""GitHub's API, its events and the runner's channels."""
