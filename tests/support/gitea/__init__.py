"""A real Gitea on loopback, in a network namespace of its own.

`server` starts it, `inside` calls functions in its namespace, and `site` makes repositories and takes Actions jobs.
"""
