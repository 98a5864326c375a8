"""The energy detector's design.

The mean power of M independent complex Gaussian terms is Gamma(M)/M times its expectation. The
thresholds come from that law, averaged over the noise floor's error, which is normal in decibels.
By Zhao's separation principle the miss probability δ is set to the collision limit ζ, for the
weakest primary user to protect, and the detector is then trusted.
"""

import bisect
import math
from functools import lru_cache
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.engine.units import power_ratio
from cogradio.engine.vocabulary import MAX_SENSING_SAMPLES, Capabilities

_MOST_SEARCH_SAMPLES = 4096  # so that a turn still has room for its frames
_STEPS = 2**14
_ERRORS = np.linspace(-6, 6, 241)  # in standard deviations
_WEIGHTS = np.exp(-(_ERRORS**2) / 2) / np.exp(-(_ERRORS**2) / 2).sum()


class AccessRule(NamedTuple):
    """Gives the energy threshold, and the probability of sending on a reading below it."""

    margin_db: float  # the threshold, above the noise floor
    access: float  # the chance of sending on a reading below it


class DetectorDesign:
    """The sensing time and the thresholds that meet ζ and the false-alarm rate."""

    def __init__(self, settings: SpectrumSettings, radio: Capabilities) -> None:
        self._settings = settings
        self._terms_per_block = radio.sensing_terms * radio.sensing_antennas
        self.busy_db = 10 * math.log10(1 + power_ratio(settings.protect_snr_db))  # over the floor
        most = MAX_SENSING_SAMPLES // radio.sensing_block
        if settings.sensing_time is None:
            blocks = self._fewest_blocks(most)
        else:
            blocks = max(round(settings.sensing_time * radio.sample_rate / radio.sensing_block), 1)
            if blocks > most:
                raise InputError(
                    f"spectrum.sensing_time: at most {MAX_SENSING_SAMPLES / radio.sample_rate:g} s"
                )
        self.samples = blocks * radio.sensing_block
        self.terms = blocks * self._terms_per_block
        self.rule = self.rule_for(settings.noise_uncertainty_db)
        error_db = settings.noise_uncertainty_db
        self.false_alarm = 1 - chance_below(self.rule.margin_db, self.terms, error_db)

        # Until the floor is found, the threshold stands on the lowest that it could be. That leaves
        # little room above the true floor, so the readings have to be more exact.
        self.search_samples = self.samples
        if settings.sensing_time is None and radio.noise_floor_error_db < self.busy_db:
            self.search_samples = max(
                self.samples, self._search_blocks(radio) * radio.sensing_block
            )
        self.search_terms = self.search_samples // radio.sensing_block * self._terms_per_block
        self.search_rule = self._rule(self.search_terms, 0.0)

    def rule_for(self, error_db: float) -> AccessRule:
        """Where the noise floor is known to within a standard deviation of `error_db`."""
        return self._rule(self.terms, error_db)

    def _search_blocks(self, radio: Capabilities) -> int:
        """Enough for the false-alarm rate, if the floor is where the radio's figure puts it."""
        room_db = self.busy_db - radio.noise_floor_error_db
        most = _MOST_SEARCH_SAMPLES // radio.sensing_block
        return bisect.bisect(range(most), False, key=lambda n: self._is_enough(n, room_db, 0.0))

    def _is_enough(self, blocks: int, busy_db: float, error_db: float) -> bool:
        terms = max(blocks, 1) * self._terms_per_block
        margin_db = busy_db + _quantile_db(self._settings.collision_limit, terms, error_db)
        return 1 - chance_below(margin_db, terms, error_db) <= self._settings.false_alarm

    def _rule(self, terms: float, error_db: float) -> AccessRule:
        limit = self._settings.collision_limit
        margin_db = self.busy_db + _quantile_db(limit, terms, error_db)
        if self._settings.sensing_time is None:
            return AccessRule(margin_db, 1.0)
        # Zhao's cautious rule: a threshold kept up for false alarms makes δ > ζ, so send less.
        quiet_db = _quantile_db(1 - self._settings.false_alarm, terms, error_db)
        margin_db = max(margin_db, quiet_db)
        miss = chance_below(margin_db - self.busy_db, terms, error_db)
        return AccessRule(margin_db, min(limit / miss, 1.0))

    def _fewest_blocks(self, most: int) -> int:
        """The shortest look that meets both ζ and the false-alarm rate."""
        settings = self._settings
        error_db = self._settings.noise_uncertainty_db
        chances = settings.collision_limit, settings.false_alarm
        wall_db = -error_db * sum(map(NormalDist().inv_cdf, chances))
        if self.busy_db <= wall_db:
            raise InputError(
                f"spectrum.protect_snr_db: with the noise floor uncertain by {error_db:g} dB, no"
                " sensing time meets collision_limit and false_alarm below"
                f" {10 * math.log10(power_ratio(wall_db) - 1):.1f} dB; raise one of the three, or"
                " lower noise_uncertainty_db"
            )
        blocks = bisect.bisect(
            range(most + 1), False, lo=1, key=lambda n: self._is_enough(n, self.busy_db, error_db)
        )
        if blocks > most:
            raise InputError(
                f"spectrum: sensing would take over {MAX_SENSING_SAMPLES} samples; raise"
                " protect_snr_db, collision_limit or false_alarm"
            )
        return blocks


def chance_below(margin_db: float, terms: float, error_db: float) -> float:
    """That a reading is less than `margin_db` above the level that it is thought to have."""
    return float(_WEIGHTS @ np.interp(margin_db + error_db * _ERRORS, *_distribution(terms)))


@lru_cache(maxsize=4)
def _distribution(terms: float) -> tuple[np.ndarray, np.ndarray]:
    """Levels in dB, and the Gamma CDF at each. SciPy's would double the time of `check`."""
    reach = 9 / math.sqrt(terms) + 36 / terms  # beyond it, each tail holds under 1e-15
    edges, step = np.linspace(-reach, math.log1p(reach), _STEPS + 1, retstep=True)
    middles = edges[1:] - step / 2
    below = np.cumsum(np.exp(terms * (middles - np.expm1(middles))))
    return 10 / math.log(10) * edges[1:], below / below[-1]


def _quantile_db(chance: float, terms: float, error_db: float) -> float:
    steps = range(-(2**23), 2**23)  # of 1e-5 dB
    place = bisect.bisect(steps, chance, key=lambda n: chance_below(1e-5 * n, terms, error_db))
    return 1e-5 * steps[max(place - 1, 0)]
