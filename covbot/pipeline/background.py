"""Using a second core."""

import os
import sys
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")


def in_background(work: Callable[[], T], worthwhile: bool = True) -> Callable[[], T]:
    """Starts repeatable work in a forked process, and returns what waits for its result.

    Where forking is unsafe, or the child fails for any reason, the work is done here instead, errors and all.
    """
    threading = sys.modules.get("threading")
    if not worthwhile or sys.platform != "linux" or (threading and threading.active_count() > 1):
        return work
    import pickle

    reader, writer = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = -1
    if not child:
        try:
            os.close(reader)
            for descriptor in 1, 2:  # or a pipe from covbot stays open after covbot has exited
                os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
            with os.fdopen(writer, "wb") as stream:
                stream.write(pickle.dumps(work(), pickle.HIGHEST_PROTOCOL))
            os._exit(0)
        finally:
            os._exit(1)
    os.close(writer)

    def wait() -> T:
        with os.fdopen(reader, "rb") as stream:
            data = stream.read()
        if child < 0 or os.waitpid(child, 0)[1]:
            return work()
        result: T = pickle.loads(data)
        return result

    return wait
