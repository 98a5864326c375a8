"""Work that other threads hand to a loop's, which does it between two of its own steps."""

from collections import deque
from collections.abc import Callable
from concurrent import futures
from typing import Any, TypeVar

Result = TypeVar("Result")


class CallQueue:
    """Holds jobs posted by other threads until the loop's own thread runs them."""

    def __init__(self) -> None:
        self.waiting: deque[tuple[Callable[[], Any], futures.Future[Any]]] = deque()

    def post(self, job: Callable[[], Result]) -> futures.Future[Result]:
        future = futures.Future[Result]()
        self.waiting.append((job, future))
        return future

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
