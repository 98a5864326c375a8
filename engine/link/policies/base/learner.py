"""What `bayes`, `tree` and `neural` share: a model from the last measurements to each PSR.

They explore by hope. While θ_min can spare a failure, some slots are decided as if the SNR were a
little higher, so that the model sees the faster methods at the SNRs where they begin to work.
"""

from abc import abstractmethod
from collections.abc import Mapping
from typing import Any

import numpy as np

from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.objective import Fitness
from cogradio.engine.link.knowledge.features import Features, Sight
from cogradio.engine.link.knowledge.intervals import interval_around
from cogradio.engine.link.policies.base.guarded import Guarded
from cogradio.engine.link.policy import Situation, renumbered
from cogradio.engine.vocabulary import Measurements

_MOST_HOPE_DB = 3.0
_TRIM_STEP_DB = 0.3
_TRIM_LEAK = 0.005


class Learner(Guarded):
    """Serves as the base of link policies that learn PSR from the latest measurements."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._features = Features(self.methods)
        self._everyone = np.arange(len(self.methods))
        self._sights: dict[int, Sight] = {}  # the last credible one, by channel
        # Added to every SNR, this takes up the model's recent errors until it has learned them.
        self._trim_db = 0.0

    @abstractmethod
    def _predict(self, methods: np.ndarray, snrs_db: np.ndarray, spread_db: float) -> np.ndarray:
        """The PSR at `snrs_db`, whose last axis goes with `methods`."""

    @abstractmethod
    def _trials(self, snrs_db: np.ndarray, spread_db: float) -> np.ndarray:
        """How many trials stand behind the prediction for each method."""

    @abstractmethod
    def _record(self, burst: SlotOutcome, snr_db: float, spread_db: float) -> None: ...

    def choose(self, situation: Situation) -> int:
        situation.workings = self._sight(situation.channel, situation.at_full_power)
        self._sights[situation.channel] = situation.workings
        snrs_db, spread_db = self._look(situation)
        psr = self._predict(self._everyone, snrs_db, spread_db)
        method = self._last_resort(situation, psr, psr[situation.allowed].max())
        if method is not None:
            return method
        explores = self._guard.can_explore() and self.rng.random() < self.options.explore
        hope_db = explores and self.rng.uniform(0, _MOST_HOPE_DB)
        most_db = situation.power_db

        def chances(powers_db: np.ndarray) -> np.ndarray:
            if len(powers_db) == 1 and not explores:
                return psr[None]
            gains_db = hope_db + powers_db[:, None] - most_db
            return self._predict(self._everyone, snrs_db + gains_db, spread_db)

        method = self._select(situation, self._fitness(situation, chances))
        if explores:
            situation.reason += f", exploring as if the SNR were {hope_db:.1f} dB higher"
        return method

    def digest(self, burst: SlotOutcome) -> None:
        if self._tally(burst):
            snrs_db, spread_db = self._sight(burst.channel, burst.context)
            snr_db = snrs_db[burst.method] + burst.power_db
            method = np.array([burst.method])
            (psr,) = self._predict(method, np.array([snr_db + self._trim_db]), spread_db)
            step_db = _TRIM_STEP_DB * (burst.passed - psr) - _TRIM_LEAK * self._trim_db
            self._trim_db += burst.weight * step_db
            self._record(burst, snr_db, spread_db)

    def renumber(self, moves: Mapping[int, int]) -> None:
        super().renumber(moves)
        self._sights = renumbered(self._sights, moves)

    def appraise(self, situation: Situation) -> tuple[np.ndarray, ...]:
        seen = self._look(situation)
        psr = self._predict(self._everyone, *seen)
        return psr, *interval_around(psr, psr * (1 - psr) / (self._trials(*seen) + 2))

    def _select(self, situation: Situation, fitness: Fitness) -> int:
        return self._search(situation, fitness)

    def _look(self, situation: Situation) -> Sight:
        sight = situation.workings
        return Sight(sight.snrs_db + situation.power_db + self._trim_db, sight.spread_db)

    def _sight(self, channel: int, measured: Measurements) -> Sight:
        return self._features.sight(measured) or self._sights.get(channel, self._features.blind)
