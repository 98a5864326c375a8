"""What a learned model is shown of a frame: the same online and from a run log."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cogradio.engine.link.knowledge.curves import curves_of
from cogradio.engine.link.knowledge.offsets import mode_names, mode_numbers, order_numbers
from cogradio.engine.link.knowledge.readings import (
    TYPICAL_SPREAD_DB,
    UNKNOWN_DB,
    credible_spread_db,
)
from cogradio.engine.vocabulary import Measurements, Method

MARGIN, SNR, SPREAD, MCS = range(4)  # columns; one for each mode follows
_ANCHORS = 400
_ANCHORING_TRIALS = 10_000
_SHIFTS_DB = np.arange(-20, 20, 0.5)  # with a prior of 0 ± 3


class Sight(NamedTuple):
    """Holds the measurements that a model predicts from: effective SNRs and eigen-spread."""

    snrs_db: np.ndarray  # by method: the effective SNR of its mode
    spread_db: float


class Features:
    """Turns channel measurements into the input rows of a learned PSR model."""

    def __init__(self, methods: Sequence[Method]) -> None:
        self._mode_names = mode_names(methods)
        self.names = ["margin_db", "snr_db", "eigen_spread_db", "mcs", *self._mode_names]
        self.modes = mode_numbers(methods)
        self.orders = order_numbers(methods)
        self.thresholds_db = np.array([curve.threshold_db for curve in curves_of(methods)])
        self.blind = Sight(np.full(len(methods), UNKNOWN_DB), TYPICAL_SPREAD_DB)
        self._constant = np.zeros((len(methods), len(self.names)))
        self._constant[:, MCS] = self.orders
        self._constant[np.arange(len(methods)), MCS + 1 + self.modes] = 1

    def sight(self, measured: Measurements) -> Sight | None:
        snrs_db = [measured.credible_snr_for(mode) for mode in self._mode_names]
        if None in snrs_db:
            return None
        return Sight(np.array(snrs_db)[self.modes], credible_spread_db(measured))

    def rows(
        self, methods: np.ndarray, snrs_db: np.ndarray, spread_db: float | np.ndarray
    ) -> np.ndarray:
        """A row for each SNR. The margin is the SNR over the method's published threshold."""
        rows = np.empty((*snrs_db.shape, len(self.names)))
        rows[:] = self._constant[methods]
        rows[..., MARGIN] = snrs_db - self.thresholds_db[methods]
        rows[..., SNR] = snrs_db
        rows[..., SPREAD] = spread_db
        return rows

    def anchors(
        self, rows: np.ndarray, passed: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Made-up trials and their PSR, from the published curves moved to fit the real trials.
        A link never tries what is hopeless, so without them a model would take it to be safe."""
        recent = rows[-_ANCHORING_TRIALS:, MARGIN], passed[-_ANCHORING_TRIALS:]
        psr = np.clip(expit(recent[0] - _SHIFTS_DB[:, None]), 0.02, 0.98)
        belief = np.log(psr) @ recent[1] + np.log(1 - psr) @ (1 - recent[1]) - _SHIFTS_DB**2 / 18
        methods = rng.integers(len(self.modes), size=_ANCHORS)
        margins_db = rng.uniform(-30, 30, _ANCHORS)
        snrs_db = self.thresholds_db[methods] + _SHIFTS_DB[belief.argmax()] + margins_db
        return self.rows(methods, snrs_db, rng.uniform(0, 25, _ANCHORS)), expit(margins_db)
