"""What an output stream can show (colour, Unicode, links, width), and the line that reports progress."""

import os
import signal
import sys
import threading
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from time import monotonic
from typing import Literal, NamedTuple, TextIO

from covbot.render.safe_text import cells, cut, visible

Tone = Literal["plain", "strong", "faint", "good", "bad", "caution", "place"]

# The terminal's own palette, which its user has matched to the background.
_CODES = {"strong": "1", "faint": "2", "good": "32", "bad": "31", "caution": "33", "place": "36"}
_NARROWEST = 20


class Style(NamedTuple):
    colour: bool = False
    unicode: bool = True
    width: int | None = None  # none where there is no window to fit, as in a pipe
    links: bool = False  # whether the terminal opens a `file:` hyperlink at its line

    def paint(self, text: str, *tones: Tone) -> str:
        codes = ";".join(_CODES[tone] for tone in tones if tone != "plain")
        return f"\x1b[{codes}m{text}\x1b[0m" if self.colour and codes and text else text

    def pick(self, fancy: str, plain: str) -> str:
        return fancy if self.unicode else plain

    def safe(self, text: str) -> str:
        """Spells out control characters, and any character that the stream's encoding lacks."""
        text = visible(text)
        return text if self.unicode else text.encode("ascii", "backslashreplace").decode()

    def cut(self, text: str, room: int) -> str:
        return cut(text, room, self.pick("…", "..."))


def style_for(stream: TextIO, env: Mapping[str, str]) -> Style:
    """NO_COLOR (no-color.org) wins over FORCE_COLOR (force-color.org); both count only when not empty."""
    terminal = stream.isatty() and env.get("TERM") != "dumb"
    escapes = terminal and _obeys_escapes(stream)
    forced = env.get("FORCE_COLOR", "")
    colour = not env.get("NO_COLOR") and (forced not in ("0", "false") if forced else escapes)
    # Editors' terminals find `path:line` unaided, and most others drop the line from a hyperlink.
    opens_at_line = env.get("TERM_PROGRAM") == "iTerm.app" or env.get("TERM") == "xterm-kitty"
    return Style(
        colour=colour,
        unicode=_carries_unicode(stream),
        width=_width(stream, env) if terminal else None,
        links=escapes and colour and opens_at_line and "SSH_CONNECTION" not in env,
    )


@contextmanager
def progress(stream: TextIO, style: Style, *, delay: float = 0.4) -> Iterator[Callable[[str], None]]:
    """Names the current step on one line of a terminal, once the work has lasted `delay` seconds."""
    if style.width is None or not stream.isatty():
        yield lambda text: None
        return
    room, due, current, shown = style.width - 1, monotonic() + delay, "", 0

    def draw() -> None:
        # Spaces erase on any console, and with the cursor back at the margin other output overwrites the line.
        nonlocal shown
        line = style.cut(style.safe(current), room)
        if line or shown:
            stream.write(f"\r{style.paint(line, 'faint')}{' ' * (shown - cells(line))}\r")
            stream.flush()
        shown = cells(line)

    def step(text: str) -> None:
        nonlocal current
        current = text
        if monotonic() >= due:
            draw()

    try:
        with _alarm(delay, draw):
            yield step
    finally:
        current = ""
        draw()


@contextmanager
def _alarm(delay: float, ring: Callable[[], None]) -> Iterator[None]:
    """Interrupts a long step without a thread; a forked child inherits no timer. Windows has no such timer."""
    is_main_thread = threading.current_thread() is threading.main_thread()
    if sys.platform == "win32" or not is_main_thread or signal.getsignal(signal.SIGALRM):
        yield
        return

    def handle(*_: object) -> None:
        # A buffered stream refuses a write from within a write.
        with suppress(RuntimeError, OSError):
            ring()

    signal.signal(signal.SIGALRM, handle)
    signal.setitimer(signal.ITIMER_REAL, delay)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


def _width(stream: TextIO, env: Mapping[str, str]) -> int:
    asked = env.get("COLUMNS", "")
    columns = int(asked) if asked.isdecimal() else 0
    with suppress(OSError, ValueError):
        columns = columns or os.get_terminal_size(stream.fileno()).columns
    # A pseudo-terminal that nobody has sized reports 0.
    return max(columns or 80, _NARROWEST)


def _carries_unicode(stream: TextIO) -> bool:
    return (stream.encoding or "utf-8").lower().startswith(("utf", "cp65001"))


def _obeys_escapes(stream: TextIO) -> bool:
    """A Windows console prints escape sequences as text until it is asked to obey them."""
    if sys.platform == "win32":
        import ctypes
        import msvcrt
        from ctypes import wintypes

        virtual_terminal_processing = 0x0004
        kernel, mode = ctypes.windll.kernel32, wintypes.DWORD()
        try:
            handle = wintypes.HANDLE(msvcrt.get_osfhandle(stream.fileno()))
        except (OSError, ValueError):
            return False
        return bool(
            kernel.GetConsoleMode(handle, ctypes.byref(mode))
            and kernel.SetConsoleMode(handle, mode.value | virtual_terminal_processing)
        )
    return True
