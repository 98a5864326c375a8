"""`bayes`: the fastest method that a Bayes classifier gives P(success) ≥ θ_min.

A classifier that trusted only what has passed would never move up. So its prior is the published
curves, made optimistic, and a success also counts for sturdier methods and better SNRs nearby, as a
failure does against all frailer and worse ones.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import expit

from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.objective import Fitness
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policies.base.learner import Learner
from cogradio.engine.link.policies.bayes.classifiers import (
    SNRS,
    SPREAD_STEP_DB,
    SPREADS,
    Classifier,
)
from cogradio.engine.link.policy import Situation

_LOWEST_SNR_DB = -10  # Volos begins at 0 dB, well above what our sturdiest methods need
_PRIOR_TRIALS = 3.0
_OPTIMISM_DB = 0.5
_PRIOR_WIDTH_DB = 0.6
# A trial's weight, by steps in SNR and in d_min. A failure reaches far: distortion spoils any SNR.
_OF_A_SUCCESS = np.outer(0.4 ** np.arange(4), 0.4 ** np.arange(4))
_OF_A_FAILURE = np.outer(0.95 ** np.arange(SNRS), 0.9 ** np.arange(22))
_REFRESH, _HALF_LIFE = 256, 10_000  # slots


class Bayes(Learner):
    """Chooses the fastest method that a Bayes classifier expects to meet θ_min."""

    learned = ("_counts", "_trim_db", "_sights")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        modes = self._features.modes
        orders = self._features.orders
        margins_db = _LOWEST_SNR_DB + np.arange(SNRS) - self._features.thresholds_db[:, None]
        hoped = np.zeros((modes.max() + 1, SNRS, 1, orders.max() + 1))
        hoped[modes, :, 0, orders] = expit((margins_db + _OPTIMISM_DB) / _PRIOR_WIDTH_DB)
        self._prior = _PRIOR_TRIALS * np.array([hoped, 1 - hoped])
        self._counts = self._prior.repeat(SPREADS, axis=3)
        self._classifier = Classifier(self.options.model, self._counts)
        self._slots = 0

    def inherit(self, former: "Bayes") -> None:
        super().inherit(former)
        self._classifier = Classifier(self.options.model, self._counts)

    def lasting(self) -> Arrays:
        return {"counts": self._counts}

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        super().recall(stored, downtime_s)
        if self._counts.min() < 0:
            raise ValueError("a count is negative")
        self._classifier = Classifier(self.options.model, self._counts)

    def _select(self, situation: Situation, fitness: Fitness) -> int:
        if self.objective.adjusts_power:
            return self._search(situation, fitness)
        (psr,) = fitness.chances(np.array([situation.power_db]))
        passes = psr >= max(fitness.least_psr, 0.5)
        if not passes[situation.allowed].any():
            return situation.best(psr, "the likeliest to pass, since none reaches θ_min")
        indices = np.where(passes, self.rates + psr / 1000, 0)
        return situation.best(indices, "the fastest with P(success) ≥ θ_min")

    def _cell(self, methods: Any, snrs_db: Any, spread_db: float) -> tuple[Any, ...]:
        snrs = np.minimum(np.maximum(np.rint(snrs_db - _LOWEST_SNR_DB), 0), SNRS - 1).astype(int)
        spread = min(max(round(spread_db / SPREAD_STEP_DB), 0), SPREADS - 1)
        return self._features.modes[methods], snrs, spread, self._features.orders[methods]

    def _predict(self, methods: np.ndarray, snrs_db: np.ndarray, spread_db: float) -> np.ndarray:
        return self._classifier.psr(*self._cell(methods, snrs_db, spread_db))

    def _trials(self, snrs_db: np.ndarray, spread_db: float) -> np.ndarray:
        return self._counts.sum(axis=0)[self._cell(self._everyone, snrs_db, spread_db)]

    def _record(self, burst: SlotOutcome, snr_db: float, spread_db: float) -> None:
        mode, snr, spread, order = self._cell(burst.method, snr_db, spread_db)
        passes, failures = self._counts[:, mode, :, spread]
        for cells, share, weights in (
            (passes[snr:, order::-1], burst.passed, _OF_A_SUCCESS),
            (failures[snr::-1, order:], 1 - burst.passed, _OF_A_FAILURE),
        ):
            near = cells[: weights.shape[0], : weights.shape[1]]
            near += burst.weight * share * weights[: near.shape[0], : near.shape[1]]
        self._slots += 1
        if self._slots % _REFRESH == 0:
            kept = 0.5 ** (_REFRESH / _HALF_LIFE)
            self._counts *= kept
            self._counts += (1 - kept) * self._prior
            self._classifier = Classifier(self.options.model, self._counts)
