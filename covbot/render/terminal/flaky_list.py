"""The flaky lines at the end of `covbot baseline list`."""

from collections.abc import Sequence

from covbot.model.notice import counted
from covbot.model.outcome import FlakyLines
from covbot.render.ranges import runs, spelled
from covbot.render.terminal.layout import item, page
from covbot.render.terminal.style import Style


def render_flaky_list(flaky: Sequence[FlakyLines], commit: str, style: Style) -> str:
    title = f"{counted(sum(len(file.lines) for file in flaky), 'flaky line')} at {commit[:7]}"
    files = [line for file in flaky for line in item(style, f"{file.path}: {spelled(runs(file.lines))}")]
    return page([style.paint(title, "strong"), *files])
