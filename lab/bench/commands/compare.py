"""`cogradio compare` on a long trace: beside the same runs one by one, and at ten times as many."""

import os
import tempfile
from pathlib import Path
from unittest import mock

import numpy as np

from cogradio.lab.bench.harness.command import cogradio
from cogradio.lab.bench.harness.result import Row

_POLICIES = ("auto", "olla")
_SEEDS = 2
_SLOTS = 1000
_TRACE_ROWS = 50_000


def measure() -> list[Row]:
    two_workers = mock.patch.dict(os.environ, LOKY_MAX_CPU_COUNT="2")  # each costs a start-up
    with two_workers, tempfile.TemporaryDirectory() as folder:
        config = _write_config(Path(folder))

        def compared(seeds: int) -> float:
            size = "--seeds", seeds, "--slots", _SLOTS
            return cogradio("compare", config, "--policies", ",".join(_POLICIES), *size).cpu_s

        def run(policy: str, seed: int) -> float:
            size = "--seed", seed, "--slots", _SLOTS
            return cogradio("run", config, "--set", f"link.policy={policy}", *size).cpu_s

        run("auto", 0)  # compiles the kernels, if need be
        apart = sum(run(policy, seed) for policy in _POLICIES for seed in range(_SEEDS))
        usual = compared(_SEEDS)
        large = compared(10 * _SEEDS)
    return [
        Row.less("compare", usual, apart, 1.0, "CPU seconds, beside a `run` for each"),
        Row.less("compare-growth", large, 10 * usual, 1.0, "CPU seconds, beside linear growth"),
    ]


def _write_config(folder: Path) -> Path:
    times_s = np.arange(_TRACE_ROWS) / 100
    trace = np.column_stack([times_s, 20 + 8 * np.sin(3 * times_s)])
    np.savetxt(folder / "trace.csv", trace, "%.2f", ",", header="time_s,snr_db", comments="")
    (folder / "link.yaml").write_text("radio: {profile: model}\nscenario: {trace: trace.csv}\n")
    return folder / "link.yaml"
