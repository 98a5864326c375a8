"""Ranking by Whittle's index, and by the belief alone."""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from cogradio.engine.jit import kernel
from cogradio.engine.spectrum.knowledge import NEVER, SpectrumKnowledge
from cogradio.engine.spectrum.policies import Ranking, SpectrumPolicy
from cogradio.engine.spectrum.whittle_index import closed_form, predict, stationary

for _formula in (stationary, predict, closed_form):
    register_jitable(_formula)

_OPTIMISM = 1.0  # standard deviations added to a learned p01 and p11, which is how it explores


class Whittle(SpectrumPolicy):
    """By index × worth, with p01 and p11 given or learned."""

    _looks_ahead = True

    def __init__(self, channels: int, options: Any, rng: np.random.Generator) -> None:
        super().__init__(channels, options, rng)
        self._given = None
        if options.p01 is not None:
            self._given = np.empty((channels, 2))
            self._given[:, 0], self._given[:, 1] = options.p01, options.p11

    def rank(self, slot: int, knowledge: SpectrumKnowledge) -> Ranking:
        transitions = self._given
        if transitions is None:
            transitions = _hoped(
                knowledge.transitions,
                knowledge.variances,
                (slot - knowledge.seen) * knowledge.change_rate,
                _OPTIMISM,
            )
        return _priorities(
            slot, knowledge.seen, knowledge.idle, transitions, knowledge.worth(slot),
            self._looks_ahead,
        ).argsort(kind="stable")  # fmt: skip


class Myopic(Whittle):
    """By P(idle) × worth, with no regard for what a reading would teach."""

    _looks_ahead = False


@kernel
def _hoped(
    means: np.ndarray, variances: np.ndarray, changes: np.ndarray, optimism: float
) -> np.ndarray:
    """`changes` is how many each channel is expected to have gone through since it was seen."""
    hoped = np.empty_like(means)
    for channel in range(len(means)):
        changed = changes[channel] / (1 + changes[channel])
        for n in range(2):
            pull = 0.5 - means[channel, n]
            variance = (1 - changed) * (variances[channel, n] + changed * pull**2) + changed / 12
            hope = means[channel, n] + changed * pull + optimism * np.sqrt(variance)
            hoped[channel, n] = min(hope, 0.999)
    return hoped


@kernel
def _priorities(
    slot: int,
    seen: np.ndarray,
    idle: np.ndarray,
    transitions: np.ndarray,
    worth: np.ndarray,
    looks_ahead: bool,
) -> np.ndarray:
    """Lowest for the best channel."""
    priorities = np.empty(len(seen))
    for channel in range(len(seen)):
        p01, p11 = transitions[channel, 0], transitions[channel, 1]
        omega = stationary(p01, p11)
        if seen[channel] != NEVER:
            omega = predict(idle[channel], p01, p11, slot - seen[channel])
        index = closed_form(omega, p01, p11) if looks_ahead else omega
        # The index is flat over part of a negatively correlated channel's range.
        priorities[channel] = -(index + 1e-3 * omega) * worth[channel]
    return priorities
