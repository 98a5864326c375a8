"""What has been learned about each method, by context."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.link.knowledge.offsets import mode_names, mode_numbers
from cogradio.engine.link.knowledge.propagation import pool
from cogradio.engine.link.settings import LinkSettings
from cogradio.engine.vocabulary import Measurements, Method

_UNKNOWN = 0  # the SNR context before any feedback, and during an outage
_LOWEST_SNR_DB, _SNR_CONTEXTS = -12, 65  # one a decibel
_SPREAD_STEP_DB = 6
_SPREAD_CONTEXTS = 4
_AGEING_PERIOD = 256  # frames


class Evidence(NamedTuple):
    """(successes, failures) for each method in the present context."""

    own: np.ndarray
    floor: np.ndarray  # with harder cases added: the method is at least this good
    ceiling: np.ndarray  # with easier cases added: it is at most this good


class LinkKnowledge:
    """Successes and failures for each [eigen-spread, method, SNR].

    A method's SNR is the last effective SNR of its mode, or the plain SNR from a radio that reports
    no more. Counts halve every `half_life` frames, so a verdict is revisited in time.
    """

    def __init__(self, methods: Sequence[Method], settings: LinkSettings) -> None:
        spreads = _SPREAD_CONTEXTS if settings.eigen_spread else 1
        self.counts = np.zeros((spreads, len(methods), _SNR_CONTEXTS, 2))
        self._cells: Any = self.counts.data  # quicker than NumPy for one element
        self._by_spread = settings.eigen_spread
        self._methods = methods
        self._propagates = settings.propagation
        self._mode_names = mode_names(methods)
        self._modes = mode_numbers(methods)
        self._ladder = np.lexsort(np.array([[-method.order for method in methods], self._modes]))
        self._rows = np.arange(len(methods))
        self._priors = np.zeros((len(methods), 2))
        for prior in settings.priors:
            self._priors[prior.matches(methods)] += prior.successes, prior.failures
        self._ageing = 0.5 ** (_AGEING_PERIOD / settings.half_life)
        self._frames = 0

    def record(self, method: int, context: Measurements, success: bool) -> None:
        snr = _snr_context(context.snr_for(self._methods[method].mode))
        spread = self._spread_context(context) if self._by_spread else 0
        self._cells[spread, method, snr, 0 if success else 1] += 1
        self._frames += 1
        if self._frames % _AGEING_PERIOD == 0:
            self.counts *= self._ageing * (self.counts > 0.01)

    def adopt(self, counts: np.ndarray) -> None:
        """Take over counts, whether or not they were kept apart by eigen-spread."""
        if counts.shape[1:] != self.counts.shape[1:] or (counts < 0).any():
            raise ValueError("the counts of successes and failures do not fit this radio")
        is_alike = len(counts) == len(self.counts)
        self.counts[:] = counts if is_alike else counts.sum(axis=0) / len(self.counts)

    def evidence(self, context: Measurements) -> Evidence:
        counts = self.counts[self._spread_context(context)]
        by_mode = [_snr_context(context.snr_for(mode)) for mode in self._mode_names]
        snrs = np.array(by_mode)[self._modes]
        own = counts[self._rows, snrs] + self._priors
        if not self._propagates:
            return Evidence(own, own, own)
        floor, ceiling = (
            pool(counts, snrs, self._modes, self._ladder, side) + self._priors for side in (1, -1)
        )
        return Evidence(own, floor, ceiling)

    def _spread_context(self, context: Measurements) -> int:
        spread_db = context.eigen_spread_db
        if not self._by_spread or spread_db is None or not spread_db > 0:
            return 0
        return int(min(spread_db / _SPREAD_STEP_DB, len(self.counts) - 1))


def posterior_mean(counts: np.ndarray) -> np.ndarray:
    return (counts[:, 0] + 1) / (counts[:, 0] + counts[:, 1] + 2)


def estimated_psr(evidence: Evidence) -> np.ndarray:
    """Each method's own mean, held between those of harder and of easier cases."""
    own, floor, ceiling = map(posterior_mean, evidence)
    return np.minimum(np.maximum(own, floor), np.maximum(ceiling, np.where(floor > 0.5, floor, 0)))


def _snr_context(snr_db: float | None) -> int:
    if snr_db is None or not math.isfinite(snr_db):
        return _UNKNOWN
    context = 1 + round(snr_db) - _LOWEST_SNR_DB  # min and max would take longer than all the rest
    return 1 if context < 1 else context if context < _SNR_CONTEXTS else _SNR_CONTEXTS - 1
