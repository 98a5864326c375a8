"""`cogradio compare` on a long trace: beside the same runs one by one, and at ten times as many."""

import tempfile
from pathlib import Path

import numpy as np

from cogradio.lab.bench.command import cpu_seconds
from cogradio.lab.bench.result import Row

_POLICIES, _SEEDS, _SLOTS = ("auto", "olla"), 2, 1000
_TRACE_ROWS = 50_000


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        config = _write_config(Path(folder))

        def compared(seeds: int) -> float:
            size = "--seeds", seeds, "--slots", _SLOTS
            return cpu_seconds("compare", config, "--policies", ",".join(_POLICIES), *size)

        def run(policy: str, seed: int) -> float:
            size = "--seed", seed, "--slots", _SLOTS
            return cpu_seconds("run", config, "--set", f"link.policy={policy}", *size)

        run("auto", 0)  # compiles the kernels, if need be
        apart = sum(run(policy, seed) for policy in _POLICIES for seed in range(_SEEDS))
        usual, large = compared(_SEEDS), compared(10 * _SEEDS)
    return [
        Row("compare", usual, apart, apart / usual, 1.0, "CPU seconds, beside a `run` for each"),
        Row("compare-growth", large, 10 * usual, 10 * usual / large, 1.0, "beside linear growth"),
    ]


def _write_config(folder: Path) -> Path:
    times_s = np.arange(_TRACE_ROWS) / 100
    trace = np.column_stack([times_s, 20 + 8 * np.sin(3 * times_s)])
    np.savetxt(folder / "trace.csv", trace, "%.2f", ",", header="time_s,snr_db", comments="")
    (folder / "link.yaml").write_text("radio: {profile: model}\nscenario: {trace: trace.csv}\n")
    return folder / "link.yaml"
