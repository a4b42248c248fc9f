"""Using the other cores."""

import contextlib
import os
import sys
import threading
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, Protocol, TypeVar

T = TypeVar("T")

_MOST_WORKERS = 4  # beyond these, the main process cannot take in the results as quickly as they come
# The pool's threads need the interpreter several times for each task. While a report is being read, each time would
# cost them Python's usual 5 ms, and the workers would mostly wait.
_SWITCH_SECONDS = 0.0005


class Start(Protocol):
    def __call__(self, work: Callable[..., T], /, *arguments: Any) -> Callable[[], T]:
        """Starts `work(*arguments)`, and returns what waits for its result. All three must be fit for `pickle`."""


class _Inherited:
    """Stands for an argument that a worker has had since it was forked. It is unpickled as that argument."""

    value: object = None

    def __reduce__(self) -> tuple[Any, ...]:
        return getattr, (_Inherited, "value")


def in_this_process(work: Callable[..., T], /, *arguments: Any) -> Callable[[], T]:
    return partial(work, *arguments)


@contextlib.contextmanager
def open_pool(shared: object, *, worthwhile: bool) -> Iterator[Start]:
    """As an argument, `shared` is not copied. Work that nobody waits for may never be done."""
    # Only a forked worker starts quickly enough, and forking is safe only on Linux, in a process without threads.
    can_fork = sys.platform == "linux" and threading.active_count() == 1
    cores = len(os.sched_getaffinity(0)) if worthwhile and can_fork else 1
    if cores == 1:
        yield in_this_process
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    try:
        pool = ProcessPoolExecutor(min(cores, _MOST_WORKERS), multiprocessing.get_context("fork"), _follow_parent)
    except (OSError, NotImplementedError):  # a sandbox without shared memory
        yield in_this_process
        return
    sys.setswitchinterval(_SWITCH_SECONDS)
    _Inherited.value = shared

    def start(work: Callable[..., T], /, *arguments: Any) -> Callable[[], T]:
        return pool.submit(work, *(_Inherited() if argument is shared else argument for argument in arguments)).result

    try:
        yield start
    finally:
        pool.shutdown(cancel_futures=True)


def _follow_parent() -> None:
    """A worker would otherwise outlive a covbot that was killed, and hold its output open."""
    import multiprocessing

    def leave_after(parent: multiprocessing.process.BaseProcess) -> None:
        parent.join()
        os._exit(1)

    threading.Thread(target=leave_after, args=[multiprocessing.parent_process()], daemon=True).start()
