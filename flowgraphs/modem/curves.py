"""The modem's measured PSR curves, which `cogradio curves` regenerates."""

from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from cogradio.engine.vocabulary import Curve

PATH = Path(__file__).with_name("curves.json")


class MeasuredCurve(Struct, frozen=True):
    """PSR = logistic((exponential effective SNR − threshold) / width)."""

    beta: float
    threshold_db: float  # on a flat channel
    width_db: float
    selectivity_db: float  # how much more reported SNR it takes on a typical multipath channel

    @property
    def offered(self) -> Curve:
        return Curve(self.threshold_db + self.selectivity_db, self.width_db, self.selectivity_db)


@cache
def measured_curves() -> dict[str, MeasuredCurve]:
    """By method name."""
    return msgspec.json.decode(PATH.read_bytes(), type=dict[str, MeasuredCurve])
