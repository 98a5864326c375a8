"""The energy detector's design.

The mean power of M complex Gaussian samples is Gamma(M)/M times its expectation, so thresholds are
exact. By Zhao's separation principle the miss probability is set to the collision limit ζ, for the
weakest primary user to protect, and the detector is then trusted.
"""

import bisect
import math
from typing import NamedTuple

from scipy.special import gammaincc, gammaincinv

from cogradio.engine.errors import InputError
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.engine.units import power_ratio

MAX_SENSING_SAMPLES = 2**20


class SensingPlan(NamedTuple):
    samples: int  # on each antenna
    margin_db: float  # the threshold, above the noise floor


def plan_sensing(settings: SpectrumSettings, antennas: int) -> SensingPlan:
    """The shortest look that meets both ζ and the false-alarm rate."""
    busy_level = 1 + power_ratio(settings.protect_snr_db)

    def threshold(samples: int) -> float:
        return busy_level * gammaincinv(samples * antennas, settings.collision_limit)

    def is_enough(samples: int) -> bool:
        return gammaincc(samples * antennas, threshold(samples)) <= settings.false_alarm

    samples = bisect.bisect(range(MAX_SENSING_SAMPLES + 1), False, lo=1, key=is_enough)
    if samples > MAX_SENSING_SAMPLES:
        raise InputError(
            f"spectrum: sensing would take over {MAX_SENSING_SAMPLES} samples; raise"
            " protect_snr_db, collision_limit or false_alarm"
        )
    return SensingPlan(samples, 10 * math.log10(threshold(samples) / (samples * antennas)))
