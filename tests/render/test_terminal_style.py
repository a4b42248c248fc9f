import io
import os
import signal
import sys

import pytest

from covbot.render.terminal.style import Style, progress, style_for

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


class Screen(io.StringIO):
    def isatty(self):
        return True


@pytest.fixture
def terminal():
    """A real pseudo-terminal of 57 columns: the stream, and the descriptor on which its output arrives."""
    import termios

    outside, inside = os.openpty()
    termios.tcsetwinsize(inside, (24, 57))
    with os.fdopen(inside, "w", encoding="utf-8") as stream:
        yield stream, outside
    os.close(outside)


@posix
@pytest.mark.parametrize(
    ("env", "expected"),
    [
        ({}, Style(colour=True, width=57)),
        ({"NO_COLOR": "1"}, Style(width=57)),
        ({"NO_COLOR": ""}, Style(colour=True, width=57)),
        ({"NO_COLOR": "1", "FORCE_COLOR": "1"}, Style(width=57)),
        ({"FORCE_COLOR": "0"}, Style(width=57)),
        ({"TERM": "dumb"}, Style()),
        ({"COLUMNS": "100"}, Style(colour=True, width=100)),
        ({"COLUMNS": "3"}, Style(colour=True, width=20)),
        ({"COLUMNS": "wide"}, Style(colour=True, width=57)),
        ({"TERM": "xterm-kitty"}, Style(colour=True, width=57, links=True)),
        ({"TERM": "xterm-kitty", "SSH_CONNECTION": "yes"}, Style(colour=True, width=57)),
    ],
)
def test_a_terminal(terminal, env, expected):
    assert style_for(terminal[0], env) == expected


def test_a_pipe_has_no_width_and_no_colour_unless_forced():
    assert style_for(io.StringIO(), {"COLUMNS": "40", "TERM": "xterm-kitty"}) == Style()
    assert style_for(io.StringIO(), {"FORCE_COLOR": "1", "TERM": "xterm-kitty"}) == Style(colour=True)


@pytest.mark.parametrize(
    ("encoding", "unicode"), [("UTF-8", True), ("cp1252", False), ("cp437", False), ("ascii", False)]
)
def test_the_encoding_decides_on_unicode(encoding, unicode):
    assert style_for(io.TextIOWrapper(io.BytesIO(), encoding), {}).unicode is unicode


@pytest.mark.parametrize(("stream", "delay"), [(io.StringIO, 0), (Screen, 3600)], ids=["pipe", "quick work"])
def test_no_progress(stream, delay):
    output = stream()
    with progress(output, Style(width=80), delay=delay) as step:
        step("Reading")
    assert output.getvalue() == ""


def test_progress_keeps_to_one_line_and_is_erased_even_on_an_error():
    screen = Screen()
    with pytest.raises(KeyError), progress(screen, Style(width=12), delay=0) as step:
        step("Reading\ncoverage.xml")
        step("Diffing")
        raise KeyError
    assert screen.getvalue().split("\r")[1::2] == [r"Reading\nc…", "Diffing    ", "       "]


@posix
def test_one_long_step_shows_without_a_further_call(terminal):
    stream, outside = terminal
    with progress(stream, Style(width=57), delay=0.05) as step:
        step("Fetching")
        assert os.read(outside, 10) == b"\rFetching\r"
    assert signal.getsignal(signal.SIGALRM) == signal.SIG_DFL
    assert signal.getitimer(signal.ITIMER_REAL) == (0, 0)
