"""What has been learned about each method, by SNR context."""

import math
from collections.abc import Sequence

import numpy as np

from cogradio.engine.link.policy import Evidence
from cogradio.engine.link.propagation import pool
from cogradio.engine.vocabulary import Measurements, Method

UNKNOWN = 0  # the context before any feedback, and during an outage
_LOWEST_SNR_DB, _CONTEXTS = -12, 65  # one a decibel
_AGEING_PERIOD = 32  # frames


class LinkKnowledge:
    """Successes and failures for each method in each context.

    A method's context is the last effective SNR of its mode, or the plain SNR from a radio that
    reports no more. Counts halve every `half_life` frames, so a verdict is revisited in time.
    """

    def __init__(self, methods: Sequence[Method], half_life: float) -> None:
        self.counts = np.zeros((len(methods), _CONTEXTS, 2))
        self._mode_names = list(dict.fromkeys(method.mode for method in methods))
        self._modes = np.array([self._mode_names.index(method.mode) for method in methods])
        self._ladder = np.lexsort(np.array([[-method.order for method in methods], self._modes]))
        self._rows = np.arange(len(methods))
        self._ageing = 0.5 ** (_AGEING_PERIOD / half_life)
        self._frames = 0

    def contexts(self, measurements: Measurements) -> np.ndarray:
        """The context of each method."""
        by_mode = [
            _context(measurements.effective_snr_db.get(mode, measurements.snr_db))
            for mode in self._mode_names
        ]
        return np.array(by_mode)[self._modes]

    def record(self, method: int, context: int, success: bool) -> None:
        self.counts[method, context, 0 if success else 1] += 1
        self._frames += 1
        if self._frames % _AGEING_PERIOD == 0:
            self.counts *= self._ageing
            self.counts[self.counts < 0.01] = 0

    def evidence(self, contexts: np.ndarray) -> Evidence:
        return Evidence(
            own=self.counts[self._rows, contexts],
            floor=pool(self.counts, contexts, self._modes, self._ladder, 1),
            ceiling=pool(self.counts, contexts, self._modes, self._ladder, -1),
        )


def _context(snr_db: float | None) -> int:
    if snr_db is None or not math.isfinite(snr_db):
        return UNKNOWN
    return 1 + min(max(round(snr_db) - _LOWEST_SNR_DB, 0), _CONTEXTS - 2)
