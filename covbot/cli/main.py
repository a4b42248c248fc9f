"""The entry point: arguments in, exit code out, and every error caught once."""

import contextlib
import gc
import io
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import pairwise, takewhile
from pathlib import Path

from covbot.cli.arguments import Answered, parse
from covbot.cli.commands import COMMANDS
from covbot.errors import CovbotError, as_covbot_error
from covbot.host import Host
from covbot.platforms.detect import adapt, detect


def main(arguments: Sequence[str], host: Host) -> int:
    host = adapt(host)
    try:
        command, options = parse(list(arguments))
        module, _, function = command.runs.rpartition(".")
        code: int = getattr(import_module(f"covbot.cli.{module}"), function)(host, options)
    except Answered as answer:
        host.print(str(answer))
        return 0
    except Exception as error:
        if host.env.get("COVBOT_DEBUG") and not isinstance(error, CovbotError):
            raise
        from covbot.cli.skip import leave_error_to_newer_python

        if leave_error_to_newer_python(detect(host), error):
            return 0
        return _refuse(as_covbot_error(error), arguments, host)
    return code


def run() -> None:
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    # A cancelled job must unwind like Ctrl-C, so that git is stopped cleanly and temporary folders go.
    for name in "SIGTERM", "SIGHUP":
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    try:
        stdin = sys.stdin.buffer if sys.stdin else io.BytesIO()
        stdout, stderr = sys.stdout or io.StringIO(), sys.stderr or io.StringIO()  # the caller may have closed any
        sys.exit(main(sys.argv[1:], Host(_current_folder(), os.environ, stdin, stdout, stderr)))
    except KeyboardInterrupt:
        sys.exit(130)
    except Exception as error:  # Python's own exit code, 1, would read as a failed gate
        if os.environ.get("COVBOT_DEBUG"):
            raise
        with contextlib.suppress(OSError):
            os.write(2, f"covbot: {as_covbot_error(error)}\n".encode(errors="replace"))
        sys.exit(2)
    finally:
        gc.freeze()  # spares the interpreter a last collection on its way out


def _current_folder() -> Path:
    try:
        return Path.cwd()
    except FileNotFoundError:
        raise CovbotError("The current folder no longer exists. Change to the repository's.", "system") from None


def _refuse(error: CovbotError, arguments: Sequence[str], host: Host) -> int:
    from covbot.model.posting import Failure
    from covbot.pipeline.output_files import retract
    from covbot.render.json_document import failure_document, to_json
    from covbot.render.safe_text import visible

    detect(host).error(visible(str(error)))
    form, files = _outputs(arguments, host)
    retract(files, host.redact(str(error)))
    if form == "json":
        host.print(to_json(failure_document(Failure(error.code, str(error)))))
    return 2


def _outputs(arguments: Sequence[str], host: Host) -> tuple[str | None, list[Path]]:
    """The format and the files that a failed command was asked for. Its arguments may be what failed."""
    from covbot.settings.load import salvage

    given = {}
    for word, following in pairwise([*takewhile("--".__ne__, arguments), ""]):
        key, has_value, value = word.partition("=")
        if key.startswith("--"):
            given[key[2:]] = value if has_value else following
    command = COMMANDS.get(" ".join(arguments[:2])) or COMMANDS.get(" ".join(arguments[:1]))
    if not command or "format" not in command.options:
        return given.get("format"), []
    form, files = salvage(given, host.cwd)
    return form, files if "html" in command.options else []
