"""The first 50 frames after a restart from `daemon.state`, on a radio whose SNR reads 5 dB high.

The peer is the same daemon without the restart, on the same 50 frames of the same channel.
"""

import statistics
import tempfile
from pathlib import Path

from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.state_store import StateStore, learned_on
from cogradio.daemon.telemetry.score import Score
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.lab.bench.harness.result import Row

_BIASED = ("radio.profile=model", "scenario.snr_bias_db=5")
_SEEDS = 100
_LEARNING = 2000
_FRAMES = 50


def measure() -> list[Row]:
    with tempfile.TemporaryDirectory(prefix="cogradio-") as folder:
        trials = [trial(seed, Path(folder, f"{seed}.state")) for seed in range(_SEEDS)]
    unbroken, warm, cold = map(statistics.mean, zip(*trials, strict=True))
    unit = f"of the oracle, beside a run without a restart; a cold start has {cold:.3f}"
    return [Row.more("warm-start", warm, unbroken, 0.98, unit)]


def trial(seed: int, state: Path) -> list[float]:
    """The fraction of the oracle: without a restart, after a warm one, and after a cold one."""
    config, setup = resolve_config({}, Path(), _BIASED, seed)
    fractions = []
    for start in ("unbroken", "warm", "cold"):
        radio = ModelRadio(setup)
        cycle = Cycle(config, radio, seed)
        store = StateStore(state)
        store.radio = learned_on(radio)
        cycle.run([], _LEARNING)
        if start != "unbroken":
            former = cycle
            radio.start_s = cycle.now_s
            cycle = Cycle(config, radio, seed)
        if start == "warm":
            store.save(store.snapshot(former, _LEARNING))
            store.recall(cycle)
        score = Score(radio.capabilities)
        cycle.run([score], _FRAMES)
        fractions.append(score.figures()["fraction_of_oracle"])
    return fractions
