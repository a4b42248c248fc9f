"""Makes docs/images/ from covbot's real output on the example: `uv run scripts/pictures.py`.

Needs Chromium, and the fonts Liberation, DejaVu and Noto Color Emoji.
"""

import html
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import cmarkgfm  # type: ignore[import-untyped]
from browser import find_chromium, start
from cmarkgfm.cmark import Options  # type: ignore[import-untyped]

ROOT = Path(__file__).resolve().parent.parent
IMAGES = ROOT / "docs/images"
STYLE_SHEET = Path(__file__).with_name("pictures.css")
SCALE = 1.5
# The comment links to files only where it knows the repository's address. Nothing is requested from it.
SITE = {"GITHUB_SERVER_URL": "http://127.0.0.1", "GITHUB_REPOSITORY": "example/shop"}


def demo(*arguments: str, **env: str) -> subprocess.CompletedProcess[str]:
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    done = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py", *arguments],
        env=inherited | {"PYTHONUTF8": "1"} | env,
        capture_output=True,
        encoding="utf-8",
    )
    if done.returncode:
        sys.exit(done.stderr)
    return done


def framed(body: str) -> str:
    return f"<!doctype html><meta charset=utf-8><style>{STYLE_SHEET.read_text(encoding='utf-8')}</style>{body}"


def comment_page() -> str:
    markdown = demo("--format", "markdown", **SITE).stdout
    body = cmarkgfm.github_flavored_markdown_to_html(markdown, options=Options.CMARK_OPT_UNSAFE)
    # GitHub colours the lines of a `diff` block by their first character.
    body = re.sub(
        r'(<pre lang="diff"><code>)(.*?)(?=</code>)', lambda block: block[1] + diff(block[2]), body, flags=re.S
    )
    # The first fold is opened, as a reader would.
    body = body.replace("<details>", "<details open>", 1)
    author = "<b>github-actions</b> <span>bot</span> commented"
    return framed(f"<div class=comment><header>{author}</header><article>{body}</article></div>")


def diff(code: str) -> str:
    kinds = {"+": "plus", "-": "minus", "!": "changed", "@": "hunk", "#": "remark"}
    return re.sub(r"^([-+!@#]).*", lambda line: f"<span class={kinds[line[1]]}>{line[0]}</span>", code, flags=re.M)


def terminal_page() -> str:
    done = demo(FORCE_COLOR="1")
    command = done.stderr.partition("\n")[0]

    def span(painted: re.Match[str]) -> str:
        return f"<span class='{' '.join(f'sgr{code}' for code in painted[1].split(';'))}'>{painted[2]}</span>"

    text = re.sub(r"\x1b\[([\d;]+)m(.*?)\x1b\[0m", span, html.escape(f"{command}\n\n{done.stdout}"))
    return framed(f"<pre class=terminal>{text}</pre>")


def main() -> None:
    chromium = find_chromium() or sys.exit("The pictures need chromium on PATH.")
    IMAGES.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name, start(chromium) as browser:
        folder = Path(name)
        (folder / "comment.html").write_text(comment_page(), encoding="utf-8")
        (folder / "terminal.html").write_text(terminal_page(), encoding="utf-8")
        demo("--html", str(folder / "report.html"))
        # Each picture ends where this element does.
        for picture, width, last in (("comment", 820, "body"), ("terminal", 860, "body"), ("report", 1100, ".file")):
            browser.open(folder / f"{picture}.html", width)
            bottom = browser.evaluate(f"document.querySelector('{last}').getBoundingClientRect().bottom")
            image = IMAGES / f"{picture}.png"
            image.write_bytes(browser.screenshot(width, bottom + (0 if last == "body" else 11), SCALE))
            print(f"{image.relative_to(ROOT)}: {image.stat().st_size // 1024} KB")


if __name__ == "__main__":
    main()
