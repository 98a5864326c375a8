"""`auto` beside the best tuned peer of each scenario in the suite, on paired seeds of the model."""

import logging
from pathlib import Path

import joblib
import numpy as np

from cogradio.daemon.config.plan import load_config
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.comparison import SUITE, compare
from cogradio.lab.reference import reference_fraction

PEERS = ("olla-tuned", "minstrel", "thompson")
_SEEDS = range(3)
_SLOTS = 4000
_NO_FLOOR = ("link.theta_min=0",)

log = logging.getLogger(__name__)


def measure(scenarios: list[Path] = SUITE) -> list[Row]:
    rows = compare(scenarios, ("auto", *PEERS), _SEEDS, _SLOTS, _NO_FLOOR)
    losses = 100 - 100 * np.array([row["fraction_of_oracle"] for row in rows]).reshape(
        len(scenarios), -1
    )
    fractions = joblib.Parallel(n_jobs=-1)(
        joblib.delayed(reference_fraction)(load_config(path, _NO_FLOOR, seed), _SLOTS)
        for path in scenarios
        for seed in _SEEDS
    )
    # Where a policy beats the reference, by luck or otherwise, it becomes the reference.
    reference = np.minimum(
        100 - 100 * np.reshape(fractions, (len(scenarios), -1)).mean(axis=1), losses.min(axis=1)
    )
    for path, by_policy, least in zip(scenarios, losses, reference, strict=True):
        figures = ", ".join(
            f"{name} {loss:.1f}" for name, loss in zip(("auto", *PEERS), by_policy, strict=True)
        )
        log.info(f"{path.stem}: loss of {figures}, reference {least:.1f}")

    ours = losses[:, 0]
    peer = losses[:, 1:].min(axis=1)
    avoidable = (ours - reference).sum()
    peers_avoidable = (peer - reference).sum()
    worst = int(np.argmax(ours - peer))
    return [
        Row.less("loss", ours.sum(), peer.sum(), 1 / 0.65, "points, summed over the suite"),
        Row(
            "avoidable-loss",
            avoidable,
            peers_avoidable,
            peers_avoidable / max(avoidable, 0.01),
            2.0,
            "points above the reference",
        ),
        Row(
            "worst-scenario",
            ours[worst],
            peer[worst],
            (100 - ours[worst]) / (100 - peer[worst] - 1),
            1.0,
            f"points in {scenarios[worst].stem}; met within one point",
        ),
    ]
