"""`cogradio`, on a host that misbehaves at a signal, since a benchmark may not set the real clock
or pull the plug.

SIGUSR1 steps `time.time` a year on, or back again. After SIGUSR2, the next file to be synced is cut
to half its length, and the process is killed.
"""

import itertools
import os
import runpy
import signal
import time

_YEAR_S = 365 * 86400


def _die_in_mid_write(descriptor: int) -> None:
    os.ftruncate(descriptor, os.fstat(descriptor).st_size // 2)
    os.kill(os.getpid(), signal.SIGKILL)


def main() -> None:
    true_time = time.time
    offsets_s = itertools.cycle((_YEAR_S, 0))

    def step_clock(*_: object) -> None:
        offset_s = next(offsets_s)
        time.time = lambda: true_time() + offset_s

    signal.signal(signal.SIGUSR1, step_clock)
    signal.signal(signal.SIGUSR2, lambda *_: setattr(os, "fsync", _die_in_mid_write))
    runpy.run_module("cogradio.cli")


if __name__ == "__main__":
    main()
