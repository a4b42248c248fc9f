"""The page that replaces the last run's HTML report when a run has no verdict."""

from html import escape

from covbot.render.safe_text import visible

_PAGE = """\
<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<meta name="generator" content="covbot">
<title>No verdict</title>
</head>
<body style="font: 1rem/1.5 system-ui, sans-serif; max-width: 45rem; margin: 3rem auto; padding: 0 1rem">
<h1>No verdict</h1>
<p>The latest run of covbot could not judge the change, so the report of the run before it was removed.</p>
<p style="overflow-wrap: anywhere"><strong>{message}</strong></p>
</body>
</html>
"""


def render_no_verdict(message: str) -> str:
    return _PAGE.format(message=escape(visible(message)))
