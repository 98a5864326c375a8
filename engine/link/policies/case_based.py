"""`case-based`: do what worked on a channel like this one, for the same objective.

Retrieve the nearest case. Reuse its method, with its power moved by the difference in SNR. Count
how that went, and drop a case that fails too often. Where none is near, search `auto`'s knowledge
and retain the answer, in place of the case that has lain unused the longest.
"""

import zlib
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.objective import LEAST_POWER_DB, Fitness
from cogradio.engine.link.memory import Arrays
from cogradio.engine.link.policies.auto.policy import Auto
from cogradio.engine.link.policy import Situation

_CAPACITY = 2048
_SPREAD_WEIGHT = 0.25  # a decibel of eigen-spread, beside one of SNR
_REVIEW = 0.05  # the share of slots that search although a case is near
_AIM, _METHOD, _POWER, _SUCCESSES, _FAILURES, _MADE, _USED = range(7)  # an empty case has no aim


class _Credit(NamedTuple):
    case: int
    made: float  # tells it from a later case in the same place


class CaseBased(Auto):
    """Reuses the method and power that worked on the most similar channel seen before."""

    deliberates = True
    learned = (*Auto.learned, "_channels", "_cases", "_clock")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._channels = np.zeros((len(self._modes) + 1, _CAPACITY))  # each mode's SNR, and spread
        self._cases = np.zeros((_USED + 1, _CAPACITY))
        self._clock = 0.0  # decisions

    def digest(self, burst: SlotOutcome) -> None:
        super().digest(burst)
        credit = burst.note
        if isinstance(credit, _Credit) and self._cases[_MADE, credit.case] == credit.made:
            self._cases[_SUCCESSES, credit.case] += burst.weight * burst.passed
            self._cases[_FAILURES, credit.case] += burst.weight * (1 - burst.passed)

    def lasting(self) -> Arrays:
        return super().lasting() | {"channels": self._channels, "cases": self._cases}

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        super().recall(stored, downtime_s)
        if not np.isin(self._cases[_METHOD], range(len(self.methods))).all():
            raise ValueError("a case names no method")
        self._clock = self._cases[_USED].max()

    def _deliberate(self, situation: Situation, fitness: Fitness, expected: np.ndarray) -> int:
        self._clock += 1
        channel = expected[:, 0] + situation.power_db
        channel[-1] = _SPREAD_WEIGHT * expected[-1, 0]
        # What is allowed is part of the problem: a case made under a ban is no answer without it.
        problem = repr((self.objective.aim, self.theta_min, fitness.may_lower_power)).encode()
        aim = 1 + zlib.crc32(problem + situation.allowed.tobytes())
        distances = abs(self._channels - channel[:, None]).max(axis=0)
        distances[self._cases[_AIM] != aim] = np.inf
        number = int(distances.argmin())
        case = self._cases[:, number]
        is_near = distances[number] <= self.options.radius_db

        trials = case[_SUCCESSES] + case[_FAILURES]
        most_db = situation.power_db
        holds = case[_FAILURES] <= min(1 - fitness.least_psr, 0.3) * trials
        if is_near and holds and self.rng.random() >= _REVIEW:
            method = self._reuse(situation, fitness, number, channel)
        else:
            method = self._search(situation, fitness)
            situation.reason += ", by a search of all methods"
            if not is_near:
                number = int(self._cases[_USED].argmin())
            if not (is_near and holds and method == case[_METHOD] and not fitness.may_lower_power):
                self._channels[:, number] = channel
                backoff_db = situation.power_db - most_db
                self._cases[:, number] = aim, method, backoff_db, 0, 0, self._clock, 0
        self._cases[_USED, number] = self._clock
        situation.note = _Credit(number, self._cases[_MADE, number])
        return method

    def _reuse(
        self, situation: Situation, fitness: Fitness, number: int, channel: np.ndarray
    ) -> int:
        _, method, backoff_db, successes, failures, _, _ = self._cases[:, number].tolist()
        if fitness.may_lower_power:
            mode = self._mode_of[int(method)]
            backoff_db += float(self._channels[mode, number] - channel[mode])
            lowered_db = max(situation.power_db + backoff_db, LEAST_POWER_DB)
            situation.power_db = min(lowered_db, situation.power_db)
        trials = successes + failures
        situation.reason = f"a case like this one, which passed {successes:.0f} of {trials:.0f}"
        return int(method)
