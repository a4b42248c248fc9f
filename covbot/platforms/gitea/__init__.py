"""Gitea, and Forgejo, which has the same API and the same Actions."""
