"""Work that other threads hand to the cycle's, which does it between two of its own steps."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent import futures
from typing import Any, TypeVar

from cogradio.engine.errors import RadioError

Result = TypeVar("Result")


class UnansweredError(RadioError):
    """The errand was not begun, and never will be."""


class Errands:
    def __init__(self) -> None:
        self.waiting: deque[tuple[Callable[[], Any], futures.Future[Any]]] = deque()

    def post(self, job: Callable[[], Result]) -> futures.Future[Result]:
        future = futures.Future[Result]()
        self.waiting.append((job, future))
        return future

    def call(self, job: Callable[[], Result], patience_s: float) -> Result:
        return outcome(self.post(job), patience_s)

    def run(self) -> None:
        while self.waiting:
            job, future = self.waiting.popleft()
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(job())
                except BaseException as error:
                    future.set_exception(error)
                    if not isinstance(error, Exception):
                        raise


def outcome(future: futures.Future[Result], patience_s: float) -> Result:
    """One that has begun is waited for to its end, so that the caller knows what came of it."""
    if not futures.wait([future], patience_s).done and future.cancel():
        raise UnansweredError(f"the cycle did not answer in {patience_s:g} s; nothing was changed")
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
