"""The population searches beside exhaustive search, for the least power that holds a rate."""

import time
from functools import partial

import numpy as np
from scipy.special import expit

from cogradio.engine.link.constraints.objective import Fitness, Objective
from cogradio.engine.link.knowledge.features import Features
from cogradio.engine.link.policies.genetic.search import search
from cogradio.engine.link.policy import ladders
from cogradio.engine.link.settings import LinkSettings
from cogradio.flowgraphs.modem.formats import offered_methods
from cogradio.lab.bench.harness.result import Row

SEARCHES = ("genetic", "particle-swarm", "ant-colony")
_METHODS = offered_methods(2, 2)
_PROBLEMS = 100
_LIMIT_DB = 1.0


def measure() -> list[Row]:
    rows = []
    for kind in SEARCHES:
        excess_db, search_s, exhaustive_s = np.array([attempt(kind, n) for n in range(_PROBLEMS)]).T
        unit = (
            f"dB above exhaustive search, beside the limit; exact in {np.mean(excess_db == 0):.0%},"
            f" in {1e3 * np.median(search_s):.1f} ms to its {1e3 * np.median(exhaustive_s):.1f}"
        )
        mean_db = float(excess_db.mean())
        rows.append(Row(kind, mean_db, _LIMIT_DB, _LIMIT_DB / max(mean_db, 0.01), 1.0, unit))
    return rows


def attempt(kind: str, seed: int) -> tuple[float, float, float]:
    """On a random channel: its power over the least, its CPU time, and exhaustive search's."""
    rng = np.random.default_rng(seed)
    features = Features(_METHODS)
    margins_db = rng.uniform(20, 35) + rng.normal(0, 2, 3)[features.modes] - features.thresholds_db
    settings = LinkSettings(objective="power", min_rate=rng.uniform(0.5, 4))
    objective = Objective(settings, np.array([method.rate for method in _METHODS]))
    everything = np.ones(len(_METHODS), bool)
    fitness = Fitness(objective, partial(_chances, margins_db), everything, 0.0, True, 0.3, 0.9)
    started = time.process_time()
    (_, found_db), *_ = search(kind, fitness, list(ladders(_METHODS).values()), seed)
    searched = time.process_time()
    powers_db = fitness.every_power()
    least_db = powers_db[fitness(powers_db).max(axis=1).argmax()]
    return found_db - least_db, searched - started, time.process_time() - searched


def _chances(margins_db: np.ndarray, powers_db: np.ndarray) -> np.ndarray:
    return expit(2 * (margins_db + powers_db[:, None]))
