"""The Markdown of the comment, the checks and the job summary."""
