"""Slow work, such as fitting a model, kept off the hot path.

Beside a real-time radio it runs in another process, since a thread would hold the GIL, and its
result is taken up when it is there. A simulated radio's clock stands still while it runs, and it
takes a set number of slots, so a seed gives the same run under any load.
"""

import contextlib
import importlib
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any

_SIMULATED_SLOTS = 32


class Errand:
    """One job at a time. `modules` are those that the jobs are slow to import."""

    def __init__(self, realtime: bool = False, *modules: str) -> None:
        self._realtime, self._slots_left = realtime, 0
        self._job: Callable[[], Any] | None = None
        self._future: Future[Any] | None = None
        if realtime:
            _submit(_import, modules)

    @property
    def is_idle(self) -> bool:
        return self._job is None

    def start(self, job: Callable[[], Any]) -> None:
        """The job must be picklable, and share nothing that will change."""
        self._job, self._slots_left = job, _SIMULATED_SLOTS
        self._future = _submit(job) if self._realtime else None

    def collect(self) -> Any:
        """Call once a slot: the result when it is due, and otherwise None."""
        self._slots_left -= 1
        job, future = self._job, self._future
        if job is None or not (future.done() if future else self._slots_left <= 0):
            return None
        self._job = None
        with contextlib.suppress(BrokenProcessPool):  # killed; the next job starts another
            return future.result() if future else job()


def _submit(*call: Any) -> Future[Any]:
    try:
        return _worker().submit(*call)
    except BrokenProcessPool:
        _worker.cache_clear()
        return _worker().submit(*call)


@cache
def _worker() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _settle_in)


def _settle_in() -> None:
    """Give way to the radio, and end with the daemon, however it ends."""

    def end_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        parent.join()
        os._exit(0)

    os.nice(10)
    for number in (signal.SIGINT, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


def _import(modules: tuple[str, ...]) -> None:
    for module in modules:
        importlib.import_module(module)
