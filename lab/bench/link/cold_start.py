"""How soon `auto` learns a radio: its return over that of the best method, from the first frame.

Each run has a static Rayleigh channel at 5 to 35 dB, an SNR bias within ±5 dB, and one broken MCS.
"""

from pathlib import Path

import joblib
import numpy as np

from cogradio.daemon.config.plan import resolve_config
from cogradio.flowgraphs.modem.formats import MCS
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.trial import run_trial

_RUNS = 300
_TARGETS = {(True, 50): 0.90, (True, 500): 0.98, (False, 50): 0.73, (False, 500): 0.94}


def measure() -> list[Row]:
    rows = []
    for (curves, trials), target in _TARGETS.items():
        runs = (joblib.delayed(_fraction)(seed, curves, trials) for seed in range(_RUNS))
        fraction = float(np.mean(joblib.Parallel(n_jobs=-1)(runs)))
        name, beside = ("cold", "the target") if curves else ("no-curves", "Volos's best")
        rows.append(
            Row.more(f"{name}-{trials}", fraction, target, 1.0, f"of optimal, beside {beside}")
        )
    return rows


def _fraction(seed: int, curves: bool, trials: int) -> float:
    rng = np.random.default_rng(seed)
    overrides = (
        "radio.profile=model",
        "link.theta_min=0",
        f"link.options.curves={curves}",
        "scenario.doppler_hz=0",
        f"scenario.snr_db={rng.uniform(5, 35)}",
        f"scenario.snr_bias_db={rng.uniform(-5, 5)}",
        f"scenario.broken=[{'-'.join(MCS[rng.integers(len(MCS))])}]",
    )
    return run_trial(resolve_config({}, Path(), overrides, seed), trials)["fraction_of_oracle"]
