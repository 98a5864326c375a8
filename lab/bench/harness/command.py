"""The `cogradio` command, run as a user runs it."""

import resource
import subprocess
import sys
import time
from typing import NamedTuple

from cogradio.engine.errors import RadioError

COMMAND = (sys.executable, "-m", "cogradio.cli")


class Finished(NamedTuple):
    """Holds a completed command's output, with its wall-clock and CPU time."""

    output: str
    wall_s: float
    cpu_s: float  # its radio's too


def cogradio(*arguments: object) -> Finished:
    return timed(f"cogradio {arguments[0]}", *COMMAND, *arguments)


def timed(name: str, *command: object) -> Finished:
    started = time.perf_counter()
    used = _children_cpu_s()
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    if done.returncode:
        raise RadioError(f"'{name}' failed: {done.stderr.strip()}")
    return Finished(done.stdout, time.perf_counter() - started, _children_cpu_s() - used)


def _children_cpu_s() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
