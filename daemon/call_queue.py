"""Work that other threads hand to the cycle's, which does it between two of its own steps."""

import contextlib
import threading
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import TypeVar

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.host import call_queue

Result = TypeVar("Result")


class UnansweredError(RadioError):
    """The call was not begun, and never will be."""


class CallQueue(call_queue.CallQueue):
    """Runs other threads' jobs on the cycle's thread, and lets a caller wait for the result."""

    def call(self, job: Callable[[], Result], timeout_s: float) -> Result:
        return outcome(self.post(job), timeout_s)


def outcome(future: futures.Future[Result], timeout_s: float) -> Result:
    """One that has begun is waited for to its end, so that the caller knows what came of it."""
    if not futures.wait([future], timeout_s).done and future.cancel():
        raise UnansweredError(f"the cycle did not answer in {timeout_s:g} s; nothing was changed")
    return future.result()


@contextlib.contextmanager
def repeating(job: Callable[[], object], pauses_s: Iterator[float]) -> Iterator[None]:
    """Run `job` after each pause, on a thread of its own."""
    ending = threading.Event()

    def repeat() -> None:
        while not ending.wait(next(pauses_s)):
            with contextlib.suppress(UnansweredError):
                job()

    threading.Thread(target=repeat, daemon=True).start()
    try:
        yield
    finally:
        ending.set()
