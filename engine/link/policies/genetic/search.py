"""Searches of method × power. A member has three genes in [0, 1]: mode, rung and power."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cogradio.engine.link.constraints.objective import Fitness

_MEMBERS = 32
_GENERATIONS = 25
_TRAILS, _EVAPORATION, _ELITE = 32, 0.4, 4  # the ants', for each gene
_FAINTEST = 0.1


class _Trials:
    """Fitness by genes, and every configuration that has been tried."""

    def __init__(self, fitness: Fitness, ladders: Sequence[Sequence[int]]) -> None:
        self._fitness = fitness
        self._powers_db = fitness.every_power()
        allowed = ([n for n in ladder if fitness.allowed[n]] for ladder in ladders)
        self._ladders = [ladder for ladder in allowed if ladder]
        self.worth: dict[tuple[int, float], float] = {}

    def __call__(self, members: np.ndarray) -> np.ndarray:
        configurations = [
            (_at(_at(self._ladders, mode), rung), float(_at(self._powers_db, power)))
            for mode, rung, power in members
        ]
        methods, powers_db = zip(*configurations, strict=True)
        distinct, rows = np.unique(powers_db, return_inverse=True)
        worth = self._fitness(np.array([self._powers_db[0], *distinct]))[rows + 1, methods]
        self.worth.update(zip(configurations, worth.tolist(), strict=True))
        return worth


def search(
    kind: str, fitness: Fitness, ladders: Sequence[Sequence[int]], seed: int
) -> list[tuple[int, float]]:
    """The (method, power) that it tried, the fittest first."""
    trials = _Trials(fitness, ladders)
    if kind == "ant-colony":
        _ant_colony(trials, np.random.default_rng(seed))
    else:
        _evolve(kind, trials, seed)
    return sorted(trials.worth, key=trials.worth.__getitem__, reverse=True)


def _evolve(kind: str, trials: _Trials, seed: int) -> None:
    from pymoo.algorithms.soo.nonconvex.ga import GA
    from pymoo.algorithms.soo.nonconvex.pso import PSO
    from pymoo.config import Config
    from pymoo.core.problem import Problem
    from pymoo.operators.crossover.sbx import SBX
    from pymoo.operators.mutation.pm import PM
    from pymoo.optimize import minimize

    class Configuring(Problem):
        def _evaluate(self, members: np.ndarray, out: dict, *_: object, **__: object) -> None:
            out["F"] = -trials(members)

    Config.warnings["not_compiled"] = False  # or it prints to standard output
    if kind == "genetic":
        mating = {"crossover": SBX(eta=3), "mutation": PM(prob=1, prob_var=0.7, eta=8)}
        algorithm = GA(_MEMBERS, eliminate_duplicates=False, **mating)
    else:
        algorithm = PSO(_MEMBERS, adaptive=False, w=0.6, c1=1.5, c2=1.5)
    problem = Configuring(n_var=3, xl=0.0, xu=1.0)
    minimize(problem, algorithm, ("n_gen", _GENERATIONS), seed=seed, copy_algorithm=False)


def _ant_colony(trials: _Trials, rng: np.random.Generator) -> None:
    """Each ant takes a trail for each gene, by its pheromone, and the fittest ants lay more."""
    pheromone = np.ones((3, _TRAILS))
    for _ in range(3 * _GENERATIONS):  # they are much quicker
        appeal = np.log(pheromone + _FAINTEST) + rng.gumbel(size=(_MEMBERS, 3, _TRAILS))
        paths = appeal.argmax(axis=2)
        fittest = np.argsort(-trials((paths + rng.random(paths.shape)) / _TRAILS))[:_ELITE]
        pheromone *= 1 - _EVAPORATION
        for rank, path in enumerate(paths[fittest], start=1):
            pheromone += 2 / rank * 0.5 ** abs(np.arange(_TRAILS) - path[:, None])


def _at(choices: Sequence | np.ndarray, gene: float) -> Any:
    return choices[min(int(gene * len(choices)), len(choices) - 1)]
