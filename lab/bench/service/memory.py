"""A service's resident memory over five million `model` slots, with log, metrics and view."""

import mmap
import multiprocessing
from pathlib import Path

from cogradio.daemon.cycle import Cycle
from cogradio.daemon.radio.connection import open_radio
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.bench.service.service import View, observed, plan_for

_SLOTS = 5_000_000
_READINGS = 100


def measure(view: View, slots: int = _SLOTS) -> list[Row]:
    # In a fresh process, since growth could hide in what other benchmarks have freed.
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        first, *later = pool.apply(_resident_megabytes, (view, slots))
    unit = f"MB at most over {slots:,} slots, beside that after the first {slots // _READINGS:,}"
    return [Row.less("memory", max(later), first, 1 / 1.05, unit)]


def _resident_megabytes(view: View, slots: int) -> list[float]:
    plan = plan_for("model")
    sizes = []
    with open_radio(plan) as radio, observed(plan, Cycle(plan.config, radio, 0), view) as run:
        for _ in range(_READINGS):
            run(slots // _READINGS)
            sizes.append(int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE / 1e6)
    return sizes
