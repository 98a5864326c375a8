"""The process that does a policy's slow work beside a real-time radio.

A thread would hold the GIL, and delay the grants.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import cache
from typing import Any


def submit(job: Callable[[], Any]) -> Future[Any]:
    """A worker that has been killed is started again."""
    try:
        return _pool().submit(job)
    except BrokenProcessPool:
        _pool.cache_clear()
        return _pool().submit(job)


@cache
def _pool() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _set_up)


def _set_up() -> None:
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
