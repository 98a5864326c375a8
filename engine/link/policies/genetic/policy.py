"""`genetic`: a population search of method × power, with fitness from `auto`'s knowledge.

A search takes far longer than a slot, so it runs aside, and leaves its fittest members as the plan
for the SNR that it ran at. Each slot uses the member of the nearest plan that is fittest by then.
"""

import copy
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.link.background import BackgroundJob, Worker
from cogradio.engine.link.constraints.objective import Fitness, Objective
from cogradio.engine.link.policies.auto.policy import Auto
from cogradio.engine.link.policies.genetic.search import search
from cogradio.engine.link.policy import Situation, ladders

_BAND_DB, _SURVIVORS = 3.0, 6  # in each mode, since the best mode changes within a band
_LEAST_WAIT, _PLAN_LIFE = 128, 1024  # decisions


class _Plan(NamedTuple):
    made_at: int
    snr_db: float
    methods: np.ndarray  # whether each survived
    power_db: float  # of the fittest


class Genetic(Auto):
    """Chooses method and power from the results of a population search in the background."""

    deliberates = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._ladders = list(ladders(self.methods).values())
        self._plans: dict[int, _Plan] = {}  # by band of SNR
        self._followed: _Plan | None = None
        self._job = BackgroundJob()
        self._decisions = 0
        self._searched_at = -_LEAST_WAIT

    def equip(self, objective: Objective, worker: Worker | None) -> None:
        super().equip(objective, worker)
        self._job = BackgroundJob(worker, __name__)

    def _deliberate(self, situation: Situation, fitness: Fitness, expected: np.ndarray) -> int:
        self._decisions += 1
        if (found := self._job.collect()) is not None:
            self._plans[round(found.snr_db / _BAND_DB)] = found
        snr_db = float(expected[:-1, 0].mean())
        band = round(snr_db / _BAND_DB)
        plan = self._plans.get(band)
        is_due = plan is None or self._decisions - plan.made_at > _PLAN_LIFE
        if is_due and self._job.is_idle and self._decisions - self._searched_at >= _LEAST_WAIT:
            self._searched_at, seed = self._decisions, int(self.rng.integers(2**31))
            task = self.options.search, copy.deepcopy(fitness), self._ladders, seed
            self._job.start(partial(_make_plan, self._decisions, snr_db, *task))

        plan = plan or self._plans.get(band - 1) or self._plans.get(band + 1)
        if plan is None or not (survivors := plan.methods & situation.allowed).any():
            method = self._search(situation, fitness)
            situation.reason += ", of all methods until a search near this SNR has ended"
            return method
        near_db = None if plan is self._followed else plan.power_db + plan.snr_db - snr_db
        self._followed = plan
        method = self._search(situation, fitness._replace(allowed=survivors), near_db)
        situation.reason += f", of what a {self.options.search} search left"
        return method


def _make_plan(
    made_at: int, snr_db: float, kind: str, fitness: Fitness, modes: list[list[int]], seed: int
) -> _Plan:
    ranking = search(kind, fitness, modes, seed)
    survives = np.zeros(len(fitness.allowed), bool)
    methods = dict.fromkeys(method for method, _ in ranking)
    for ladder in modes:
        survives[[method for method in methods if method in ladder][:_SURVIVORS]] = True
    return _Plan(made_at, snr_db, survives, ranking[0][1])
