"""What the readings have shown of each channel: its last state, and how it tends to change."""

import numpy as np

from cogradio.engine.spectrum.whittle_index import predict, stationary

# Denser near 0 and 1, where a small step changes the length of a burst most.
_LEVELS = np.sin(np.pi / 2 * (np.arange(24) + 0.5) / 24) ** 2
_P01, _P11 = (axis.ravel() for axis in np.meshgrid(_LEVELS, _LEVELS))
_STATIONARY = _P01 / (1 + _P01 - _P11)
_LONGEST_GAP = 256  # slots; beyond it a reading says next to nothing about the following one
_DECAY = (_P11 - _P01) ** np.arange(_LONGEST_GAP + 1)[:, np.newaxis]
_RETENTION = 1 - 1 / 2000  # of the evidence, at each new reading of a channel


class SpectrumKnowledge:
    """A posterior over (p01, p11) on a grid, from the k-step transitions between readings."""

    def __init__(self, channels: int) -> None:
        self.log_likelihood = np.zeros((channels, len(_P01)))
        self._latest: list[tuple[int, bool] | None] = [None] * channels

    def record(self, slot: int, channel: int, idle: bool) -> None:
        chance = _STATIONARY
        if latest := self._latest[channel]:
            then, was_idle = latest
            if slot <= then:
                return
            chance = chance + (was_idle - chance) * _DECAY[min(slot - then, _LONGEST_GAP)]
        self.log_likelihood[channel] *= _RETENTION
        self.log_likelihood[channel] += np.log(chance if idle else 1 - chance)
        self._latest[channel] = slot, idle

    def draw_transitions(self, channel: int, rng: np.random.Generator) -> tuple[float, float]:
        """(p01, p11), drawn from the posterior."""
        row = self.log_likelihood[channel]
        cumulative = np.exp(row - row.max()).cumsum()
        cell = cumulative.searchsorted(rng.random() * cumulative[-1])
        return float(_P01[cell]), float(_P11[cell])

    def belief(self, slot: int, channel: int, p01: float, p11: float) -> float:
        """P(idle) in `slot`, which may be several ahead of the last reading."""
        if latest := self._latest[channel]:
            return min(max(predict(latest[1], p01, p11, slot - latest[0]), 0.0), 1.0)
        return stationary(p01, p11)
