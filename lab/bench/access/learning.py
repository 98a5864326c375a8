"""What `whittle` loses by having to learn p01 and p11, with near-perfect sensing."""

from pathlib import Path

import joblib
import numpy as np

from cogradio.daemon.config.plan import resolve_config
from cogradio.lab.bench.harness.channel_sets import CHANNEL_SETS, ChannelSet, overrides_for
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.entrants import field_of
from cogradio.lab.compare.trial import run_trial

_SEEDS = 20
_SLOTS = 10_000
_POLICIES = ("whittle", "whittle-told", "thompson")


def measure() -> list[Row]:
    rows = []
    for name, kind in CHANNEL_SETS.items():
        jobs = (joblib.delayed(_idle_per_sensed)(kind, seed) for seed in range(_SEEDS))
        ours, told, thompson = np.mean(joblib.Parallel(n_jobs=-1)(jobs), axis=0).tolist()
        rows += [
            Row.more(f"told-{name}", ours, told, 0.98, "idle per sensed"),
            Row.more(f"thompson-{name}", ours, thompson, 1.0, "idle per sensed"),
        ]
    return rows


def _idle_per_sensed(kind: ChannelSet, seed: int) -> list[float]:
    """Of each policy. Every seed draws its own channels."""
    rng = np.random.default_rng(seed)
    changes = [
        "radio.profile=model",
        "spectrum.false_alarm=0.001",
        f"spectrum.channels_per_slot={kind.sensed}",
        *overrides_for(
            rng.uniform(*kind.p01, kind.channels), rng.uniform(*kind.p11, kind.channels), snr_db=20
        ),
    ]
    variants = (entrant.variants({}, Path(), changes)[0] for entrant in field_of(_POLICIES))
    plans = (resolve_config({}, Path(), overrides, seed) for overrides in variants)
    return [run_trial(plan, _SLOTS)["idle_per_sensed"] for plan in plans]
