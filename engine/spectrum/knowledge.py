"""What has been seen of each channel: its state, how that tends to change, and what it carries."""

import numpy as np

from cogradio.engine.jit import kernel

# Denser near 0 and 1, where a small step changes the length of a burst most.
_LEVELS = np.sin(np.pi / 2 * (np.arange(24) + 0.5) / 24) ** 2
_P01, _P11 = (axis.ravel().astype(np.float32) for axis in np.meshgrid(_LEVELS, _LEVELS))
_STATIONARY = _P01 / (1 + _P01 - _P11)
_PRIOR = np.sqrt(_P01 * (1 - _P01) * _P11 * (1 - _P11))  # uniform on the square
_PRIOR /= _PRIOR.sum()
_LONGEST_GAP = 256  # slots; beyond it a reading says next to nothing about the following one
_DECAY = ((_P11 - _P01) ** np.arange(_LONGEST_GAP + 1)[:, np.newaxis]).astype(np.float32)
_DECAY[abs(_DECAY) < 1e-9] = 0  # denormal numbers are slow

_CHANGE_RATE = 1e-4  # the chance, per slot, that a channel takes on a new character
_MOST_CHANGES = 1e-3  # over all channels, or looking for changes would leave no time to send
_GOODPUT_MEMORY = 4000.0  # slots
_GOODPUT_PRIOR = 20.0  # frames for which a channel is taken to be as good as the best
NEVER = -(2**40)


class SpectrumKnowledge:
    """Each channel is a hidden Markov chain, with a posterior over its (p01, p11) on a grid.

    A channel may change character at any time, so the posterior leaks back to the prior: what a
    jammer taught is dropped as soon as a reading contradicts it.
    """

    def __init__(self, channels: int) -> None:
        self.seen = np.full(channels, NEVER)  # the slot of the last reading
        self.idle = np.full(channels, 0.5)  # P(idle) in that slot
        self.counts = np.zeros((channels, 2))  # of busy readings, and of idle ones
        self.transitions = np.full((channels, 2), 0.5)  # the posterior mean of p01 and p11
        self.variances = np.full((channels, 2), 1 / 12)
        self.change_rate = min(_CHANGE_RATE, _MOST_CHANGES / channels)
        self._posterior = np.tile(_PRIOR, (channels, 1))
        self._idle_by_cell = np.tile(_STATIONARY, (channels, 1))
        self._carried = np.zeros((channels, 3))  # Σ return, frames, and the slot of the last

    def record(self, slot: int, channel: int, idle: float) -> None:
        """`idle` is P(idle) by this evidence alone, from even odds; True or False if it is sure.

        A slot may bring more than one piece of evidence. Any that is older than the last is left out.
        """
        gap = slot - int(self.seen[channel])
        if gap < 0:
            return
        belief = _filter(
            self._posterior[channel],
            self._idle_by_cell[channel],
            gap,
            min(max(float(idle), 1e-6), 1 - 1e-6),
            -np.expm1(-self.change_rate * gap),
            self.transitions[channel],
            self.variances[channel],
        )
        self.seen[channel], self.idle[channel] = slot, belief
        if gap:
            self.counts[channel, int(idle > 0.5)] += 1

    def record_return(self, slot: int, channel: int, achieved: float) -> None:
        """The rate × success of a frame that had the channel to itself."""
        total, frames, then = self._carried[channel].tolist()
        kept = np.exp(min(then - slot, 0) / _GOODPUT_MEMORY)
        self._carried[channel] = total * kept + achieved, frames * kept + 1, max(slot, then)

    def worth(self, slot: int) -> np.ndarray:
        """What an idle slot on each channel carries, over what one on the best does."""
        return _worth(self._carried, slot)


@kernel
def _filter(
    posterior: np.ndarray,
    idle_by_cell: np.ndarray,
    gap: int,
    evidence: float,
    leak: float,
    means: np.ndarray,
    variances: np.ndarray,
) -> float:
    """One step of the forward algorithm in every cell, in place. Returns P(idle)."""
    decay = _DECAY[min(gap, _LONGEST_GAP)]
    if_idle, if_busy = np.float32(evidence), np.float32(1 - evidence)
    kept, renewed, one = np.float32(1 - leak), np.float32(leak), np.float32(1)
    total = idle = p01 = p11 = p01_squared = p11_squared = np.float32(0)
    for cell in range(len(posterior)):
        expected = _STATIONARY[cell] + (idle_by_cell[cell] - _STATIONARY[cell]) * decay[cell]
        likelihood = expected * if_idle + (one - expected) * if_busy
        idle_by_cell[cell] = expected * if_idle / likelihood
        weight = (kept * posterior[cell] + renewed * _PRIOR[cell]) * likelihood
        posterior[cell] = weight
        total += weight
        idle += weight * idle_by_cell[cell]
        p01, p01_squared = p01 + weight * _P01[cell], p01_squared + weight * _P01[cell] ** 2
        p11, p11_squared = p11 + weight * _P11[cell], p11_squared + weight * _P11[cell] ** 2
    for cell in range(len(posterior)):
        posterior[cell] *= one / total
    means[0], means[1] = p01 / total, p11 / total
    variances[0] = max(p01_squared / total - means[0] ** 2, 0.0)
    variances[1] = max(p11_squared / total - means[1] ** 2, 0.0)
    return min(max(idle / total, 0.0), 1.0)


@kernel
def _worth(carried: np.ndarray, slot: int) -> np.ndarray:
    totals, frames, best = np.empty(len(carried)), np.empty(len(carried)), 1e-9
    for channel in range(len(carried)):
        kept = np.exp(min(carried[channel, 2] - slot, 0) / _GOODPUT_MEMORY)
        totals[channel], frames[channel] = carried[channel, 0] * kept, carried[channel, 1] * kept
        best = max(best, totals[channel] / (frames[channel] + _GOODPUT_PRIOR))
    worth = (totals + _GOODPUT_PRIOR * best) / (frames + _GOODPUT_PRIOR)
    return worth / worth.max()
