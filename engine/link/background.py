"""Slow work, such as fitting a model, kept off the hot path.

Beside a real-time radio it goes to the daemon's worker, and its result is taken up when it is
there. A simulated radio's clock stands still while it runs, and it takes a set number of slots, so
a seed gives the same run under any load.
"""

import contextlib
import importlib
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Future
from functools import partial
from typing import Any

Worker = Callable[[Callable[[], Any]], Future[Any]]  # it starts a job elsewhere

_SIMULATED_SLOTS = 32


class BackgroundJob:
    """One job at a time. `modules` are those that the jobs are slow to import."""

    def __init__(self, worker: Worker | None = None, *modules: str) -> None:
        self._worker = worker
        self._slots_left = 0
        self._job: Callable[[], Any] | None = None
        self._future: Future[Any] | None = None
        if worker:
            worker(partial(_import, modules))

    @property
    def is_idle(self) -> bool:
        return self._job is None

    def start(self, job: Callable[[], Any]) -> None:
        """The job must be picklable, and share nothing that will change."""
        self._job = job
        self._slots_left = _SIMULATED_SLOTS
        self._future = self._worker(job) if self._worker else None

    def collect(self) -> Any:
        """Call once a slot: the result when it is due, and otherwise None."""
        self._slots_left -= 1
        job = self._job
        future = self._future
        if job is None or not (future.done() if future else self._slots_left <= 0):
            return None
        self._job = None
        with contextlib.suppress(BrokenExecutor):  # killed; the next job starts another
            return future.result() if future else job()


def _import(modules: tuple[str, ...]) -> None:
    for module in modules:
        importlib.import_module(module)
