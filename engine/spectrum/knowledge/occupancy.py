"""What has been seen of each channel: its state, how that tends to change, and what it carries."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from cogradio.engine.simd.bundle import Bundle, bundled
from cogradio.engine.simd.jit import kernel
from cogradio.engine.spectrum.knowledge.posterior import (
    P01,
    P11,
    PRIOR,
    STATIONARY,
    belief_in_cell,
    draw,
    update,
)

NEVER = -(2**40)
_DRAWS = 8
_BY_CHANNEL = ("seen", "idle", "counts", "_posterior", "_idle_by_cell", "_cells", "_carried")
_ABSENCE = 1000  # slots that a restart counts for: enough to forget a state, and to doubt the rest
_GOLDEN = (math.sqrt(5) - 1) / 2  # its multiples cover [0, 1) evenly
_CERTAINTY = 1e-6
_GOODPUT_MEMORY = 4000.0  # slots
_GOODPUT_PRIOR = 20.0  # frames for which a channel is taken to be as good as the best


class SpectrumKnowledge:
    """Arrays are by channel."""

    def __init__(self, channels: int) -> None:
        self.seen = np.full(channels, NEVER)  # the slot of the last reading
        self.idle = np.full(channels, 0.5)  # P(idle) in that slot
        self.counts = np.zeros((channels, 2))  # of busy readings, and of idle ones
        self._posterior = np.tile(PRIOR, (channels, 1))
        self._idle_by_cell = np.tile(STATIONARY, (channels, 1))
        self._cells = np.empty((channels, _DRAWS), np.int64)
        self._carried = np.zeros((channels, 3))  # Σ return, frames, and the slot of the last
        self._pooled = np.empty(len(PRIOR))  # the sum of all posteriors
        self._bundle = bundled(
            self._posterior, self._pooled, self._cells, self.seen,
            self._idle_by_cell, self.idle, self.counts,
        )  # fmt: skip
        self._redraw_all()

    def record(self, slot: int, channel: int, idle: float) -> None:
        """`idle` is P(idle) by this evidence alone, from even odds; True or False if it is sure.

        A slot may bring several pieces of evidence. Any older than the last reading is left out.
        """
        _record(self._bundle, slot, channel, float(idle))

    def record_return(self, slot: int, channel: int, achieved: float) -> None:
        """The rate × success of a frame that had the channel to itself."""
        _record_return(self._carried, slot, channel, float(achieved))

    def hypotheses(self, slot: int) -> np.ndarray:
        """[channel, draw] of (P(idle) in `slot`, p01, p11), spread over the posterior."""
        hypotheses = np.empty((len(self.seen), _DRAWS, 3))
        _hypothesise(self._bundle, slot, hypotheses)
        return hypotheses

    def worth(self, slot: int) -> np.ndarray:
        """What an idle slot on each channel carries, over what one on the best does."""
        worth = np.empty(len(self.seen))
        _appraise(self._carried, slot, worth)
        return worth

    def renumbered(self, formers: Sequence[int | None]) -> "SpectrumKnowledge":
        """For another list of channels, given the number that each had here, if any."""
        other = SpectrumKnowledge(len(formers))
        for channel, former in enumerate(formers):
            for name in _BY_CHANNEL if former is not None else ():
                getattr(other, name)[channel] = getattr(self, name)[former]
        other._pooled[:] = other._posterior.sum(axis=0, dtype=float)
        return other

    def memory(self) -> dict[str, np.ndarray]:
        """What lasts: how each channel behaves and what it carries, but not its state."""
        lasting = {
            "posterior": self._posterior,
            "counts": self.counts,
            "carried": self._carried[:, :2],
        }
        return {name: array.copy() for name, array in lasting.items()}

    @classmethod
    def recalled(cls, arrays: Mapping[str, np.ndarray], channels: int) -> "SpectrumKnowledge":
        """Raises ValueError unless the arrays are a `memory` of so many channels."""
        knowledge = cls(channels)
        for name, blank in knowledge.memory().items():
            array = arrays.get(name, np.empty(0))
            fits = array.shape == blank.shape and array.dtype.kind in "iuf"
            if not (fits and ((array >= 0) & (array < np.inf)).all()):
                raise ValueError(f"its spectrum {name} is missing or damaged")
        if not np.allclose(arrays["posterior"].sum(axis=1), 1, atol=0.01):
            raise ValueError("its spectrum posterior is damaged")
        knowledge._posterior[:], knowledge.counts[:] = arrays["posterior"], arrays["counts"]
        knowledge._carried[:, :2] = arrays["carried"]
        knowledge.seen[:] = -_ABSENCE
        knowledge._redraw_all()
        return knowledge

    def _redraw_all(self) -> None:
        self._pooled[:] = self._posterior.sum(axis=0, dtype=float)
        for channel in range(len(self.seen)):
            _redraw(self._bundle, 0, channel)


@kernel
def _record(bundle: Bundle, slot: int, channel: int, evidence: float) -> None:
    posterior, pooled, _, seen, idle_by_cell, idle, counts = bundle.arrays
    gap = slot - seen[channel]
    evidence = min(max(evidence, _CERTAINTY), 1 - _CERTAINTY)
    if gap < 0:
        return
    idle[channel] = update(posterior[channel], idle_by_cell[channel], pooled, gap, evidence)
    seen[channel] = slot
    if gap:
        counts[channel, int(evidence > 0.5)] += 1
        _redraw(bundle, slot, channel)
        _redraw(bundle, slot, slot % len(seen))  # so that the others age too


@kernel
def _redraw(bundle: Bundle, slot: int, channel: int) -> None:
    posterior, pooled, cells, seen = bundle.arrays[:4]
    offset = (slot + channel) * _GOLDEN % 1
    draw(posterior[channel], pooled, len(seen), slot - seen[channel], offset, cells[channel])


@kernel
def _record_return(carried: np.ndarray, slot: int, channel: int, achieved: float) -> None:
    kept = math.exp(min(carried[channel, 2] - slot, 0) / _GOODPUT_MEMORY)
    carried[channel, 0] = carried[channel, 0] * kept + achieved
    carried[channel, 1] = carried[channel, 1] * kept + 1
    carried[channel, 2] = max(carried[channel, 2], slot)


@kernel
def _hypothesise(bundle: Bundle, slot: int, hypotheses: np.ndarray) -> None:
    cells, seen, idle_by_cell = bundle.arrays[2:5]
    for channel in range(len(cells)):
        gap = max(slot - seen[channel], 0)
        for n in range(_DRAWS):
            cell = cells[channel, n]
            hypotheses[channel, n, 0] = belief_in_cell(idle_by_cell[channel, cell], cell, gap)
            hypotheses[channel, n, 1], hypotheses[channel, n, 2] = P01[cell], P11[cell]


@kernel
def _appraise(carried: np.ndarray, slot: int, worth: np.ndarray) -> None:
    frames = np.empty(len(carried))
    best = 1e-9
    most = 0.0
    for channel in range(len(carried)):
        kept = np.exp(min(carried[channel, 2] - slot, 0) / _GOODPUT_MEMORY)
        worth[channel] = carried[channel, 0] * kept
        frames[channel] = carried[channel, 1] * kept + _GOODPUT_PRIOR
        best = max(best, worth[channel] / frames[channel])
    for channel in range(len(carried)):
        worth[channel] = (worth[channel] + _GOODPUT_PRIOR * best) / frames[channel]
        most = max(most, worth[channel])
    for channel in range(len(carried)):
        worth[channel] /= most
