"""Using a second core."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

T = TypeVar("T")
Item = TypeVar("Item")

_BATCHES = 256  # each is numbered by one byte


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


def share_work(items: Sequence[Item], work: Callable[[Item], T], worthwhile: bool) -> Callable[[], list[T]]:
    """Starts on the items in the background. What it returns joins in, and gives each item's result in order.

    Both processes take batches from one queue, so neither waits for long however uneven the work is.
    """
    if not worthwhile:
        return lambda: [work(item) for item in items]
    import pickle

    queue, filler = os.pipe()
    os.write(filler, bytes(range(min(len(items), _BATCHES))))
    os.close(filler)

    def batches() -> Iterator[dict[int, T]]:
        while batch := os.read(queue, 1):
            yield {index: work(items[index]) for index in range(batch[0], len(items), _BATCHES)}

    # Each batch is pickled as soon as it is done, or this process would wait for all of that at the end.
    others = in_background(lambda: [pickle.dumps(batch, pickle.HIGHEST_PROTOCOL) for batch in batches()])

    def finish() -> list[T]:
        try:
            results = {index: result for batch in batches() for index, result in batch.items()}
            pickled = others()
        finally:
            os.close(queue)
        while pickled:
            results |= pickle.loads(pickled.pop())
        # A background process that failed has taken batches and not done them.
        return [results[index] if index in results else work(item) for index, item in enumerate(items)]

    return finish
