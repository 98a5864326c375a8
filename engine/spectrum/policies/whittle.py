"""Ranking by Whittle's index, and by the belief alone."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from cogradio.engine.simd.jit import kernel
from cogradio.engine.spectrum.knowledge.occupancy import NEVER, SpectrumKnowledge
from cogradio.engine.spectrum.policies.base import Ranking, SpectrumPolicy
from cogradio.engine.spectrum.whittle_index import closed_form, predict, stationary

for _formula in (stationary, predict, closed_form):
    register_jitable(_formula)

_OPTIMISM = 0.75  # standard deviations of the index over the posterior, which is how it explores
_REVISIT_SLOTS = 150  # for each channel: a channel unseen for so long may have changed


class Whittle(SpectrumPolicy):
    """By index × worth, with p01 and p11 given or learned."""

    _looks_ahead = True

    def __init__(self, channels: int, options: Any, rng: np.random.Generator) -> None:
        super().__init__(channels, options, rng)
        self._given = None
        if options.p01 is not None:
            self._given = np.empty((channels, 1, 3))
            self._given[:, 0, 1], self._given[:, 0, 2] = options.p01, options.p11

    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> Ranking:
        return self._costs(slot, knowledge).argsort()

    def leaders(self, slot: int, knowledge: SpectrumKnowledge, count: int) -> list[int]:
        costs = self._costs(slot, knowledge)
        return [int(costs.argmin())] if count == 1 else costs.argsort()[:count].tolist()

    def _costs(self, slot: int, knowledge: SpectrumKnowledge) -> np.ndarray:
        if self._given is None:
            hypotheses = knowledge.hypotheses(slot)
            overdue = slot - _REVISIT_SLOTS * self.channels
        else:
            hypotheses = self._given
            overdue = -1
            _fill_beliefs(hypotheses, knowledge.seen, knowledge.idle, slot)
        costs = -knowledge.worth(slot)
        _weigh(costs, hypotheses, knowledge.seen, overdue, self._looks_ahead)
        return costs


class Myopic(Whittle):
    """By P(idle) × worth, with no regard for what a reading would teach."""

    _looks_ahead = False


@kernel
def _fill_beliefs(hypotheses: np.ndarray, seen: np.ndarray, idle: np.ndarray, slot: int) -> None:
    for channel in range(len(seen)):
        _, p01, p11 = hypotheses[channel, 0]
        if seen[channel] == NEVER:
            hypotheses[channel, 0, 0] = stationary(p01, p11)
        else:
            hypotheses[channel, 0, 0] = predict(idle[channel], p01, p11, slot - seen[channel])


@kernel
def _weigh(
    costs: np.ndarray, hypotheses: np.ndarray, seen: np.ndarray, overdue: int, looks_ahead: bool
) -> None:
    """Multiply each cost by its channel's index, so that the lowest is the one to sense first."""
    channels, draws, _ = hypotheses.shape
    for channel in range(channels):
        mean = square = 0.0
        for n in range(draws):
            omega = hypotheses[channel, n, 0]
            p01, p11 = hypotheses[channel, n, 1], hypotheses[channel, n, 2]
            index = closed_form(omega, p01, p11) if looks_ahead else omega
            index += 1e-3 * omega  # it is flat over part of a negatively correlated channel's range
            mean = mean + index / draws
            square = square + index**2 / draws
        spread = np.sqrt(max(square - mean**2, 0.0)) if draws > 1 else 0.0
        is_overdue = max(seen[channel], 0) < overdue
        costs[channel] = costs[channel] * (mean + _OPTIMISM * spread) - 2 * is_overdue
