"""The `model` radio beside `loopback`, each as `cogradio run` runs it: speed, and agreement."""

import numpy as np

from cogradio.daemon.config.plan import load_config
from cogradio.daemon.session import run_session
from cogradio.lab.bench.harness.result import Row, side_by_side
from cogradio.lab.compare.comparison import SUITE, compare

_SLOTS = 2000


def measure() -> list[Row]:
    (walking,) = (path for path in SUITE if path.stem == "walking")

    def speed(profile: str, slots: int) -> float:
        plan = load_config(walking, [f"radio.profile={profile}"])
        return run_session(plan, slots)["slots_per_second"]

    ours, peer = side_by_side(
        lambda: speed("model", 10 * _SLOTS), lambda: speed("loopback", _SLOTS), rounds=3
    )
    rows = compare(SUITE, ["auto"], [0], _SLOTS, sweeps=["radio.profile=model,loopback"])
    efficiencies = [row["spectral_efficiency"] for row in rows]
    pairs = np.reshape(efficiencies, (-1, 2))
    closeness = pairs.min(axis=1) / pairs.max(axis=1)
    worst = int(closeness.argmin())
    (model, loopback) = pairs[worst]
    scenario = SUITE[worst].stem
    unit = f"spectral efficiency in {scenario}, the farthest apart"
    return [
        Row.more("model-speed", ours, peer, 10.0, "slots a second"),
        Row("model-agreement", model, loopback, closeness[worst], 0.95, unit),
    ]
