"""Which channels' quiet levels are the noise floor, and not a signal that never pauses.

A steady signal reads just as noise does, so the first floor needs evidence. Either the level is
too low to hold a protected signal, wherever within its error the radio's figure is, or signals have
come and gone over it. Other channels' levels are then floors if they are near it. A floor is
followed wherever it drifts, and the drift is shared. Until there is one the lowest possible floor
stands in, which costs throughput and no collisions.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import digamma, polygamma

from cogradio.engine.simd.bundle import Bundle, bundled
from cogradio.engine.simd.jit import kernel
from cogradio.engine.spectrum.detection.level_fit import empty_windows
from cogradio.engine.spectrum.detection.quiet_level import (
    Scale,
    is_refuted,
    shared_drift,
    step_down,
    take_reading,
    unknown_levels,
    variance_in,
)
from cogradio.engine.spectrum.settings import MEASURED_ERROR_DB
from cogradio.engine.vocabulary import Capabilities

_DB = 10 / math.log(10)
_FIRST_READINGS = 12  # of every channel, before a rough figure is improved on
_FEW_READINGS = 5
_QUIET_READINGS = 20
_SURE_DEVIATIONS = 4  # so many, because the test is repeated at every reading
_MOST_VARIANCE_GAIN = 4.0  # that longer readings are credited with, since a real level wavers
_DEPARTURES = 2.5  # three, allowing for their decay
_DOUBTFUL_READINGS = 60  # quiet ones without evidence, after which the operator is told
_DOUBTFUL_LOW_READINGS = 600  # the same for a low level, which only waits for its error to shrink
_LOUD_EVIDENCE = 0.01  # P(idle) of a reading whose quiet level is not taken for noise


class NoiseFloor:
    """Each channel's noise floor, as tracked from the energy readings."""

    def __init__(
        self,
        radio: Capabilities,
        terms: float,
        busy_db: float,
        spread_db: float | None,
        search_terms: float = 0.0,
    ) -> None:
        """A reading averages `terms` powers, and the weakest primary user adds `busy_db` to it.

        No channel's floor is more than `spread_db` above another's. Until a floor is found,
        readings average `search_terms` powers, if that is more.
        """
        bias_db = _DB * float(digamma(terms) - math.log(terms))
        noise = _DB**2 * float(polygamma(1, terms))
        self.scale = Scale(noise, gap_db=min(busy_db, max(5 * noise**0.5, 1.2)))
        lengthening = max(search_terms / terms, 1.0)
        search_noise = noise / min(lengthening, _MOST_VARIANCE_GAIN)
        self._spread_db = busy_db / 2 if spread_db is None else spread_db
        error_db = self._error_db = radio.noise_floor_error_db
        self.is_rough = error_db > MEASURED_ERROR_DB
        self._lowest_db = radio.noise_floor_db - error_db
        self._shared = shared_drift(radio.noise_floor_db, self.scale)
        # These three, like the channels' levels, are relative to what is shared.
        self._top_db = error_db if self.is_rough else min(error_db + 0.2, busy_db / 2)
        self._weakest_signal_db = busy_db - error_db  # as read over the lowest possible floor
        self._quietest_db: float | None = None
        count = len(radio.channels_hz)
        self._levels = unknown_levels(count, self._top_db, self.scale)
        self._levels_db = self._levels["level_db"]
        self._is_floor = self._levels["is_floor"]
        self._shared_db = self._shared["level_db"]
        self._windows = empty_windows(count)
        self._bundle = bundled(
            self._levels, self._shared, self._windows, (bias_db, *self.scale, search_noise)
        )
        self.unsurveyed = dict.fromkeys(range(count), _FIRST_READINGS) if self.is_rough else {}

    @property
    def is_found(self) -> bool:
        return self._quietest_db is not None

    @property
    def lowest_level_db(self) -> float | None:
        """Of the levels that a few readings bear out, whether or not they are floors."""
        levels_db = self._levels_db[self._levels["quiet_readings"] >= _FEW_READINGS]
        return self._shared_db.item() + levels_db.min() if len(levels_db) else None

    def doubtful_db(self, channel: int) -> float | None:
        """The channel's level, if it has long been steady and may be either noise or a signal."""
        if self.is_found:
            return None
        is_low = self._levels_db[channel] < self._weakest_signal_db
        needed = _DOUBTFUL_LOW_READINGS if is_low else _DOUBTFUL_READINGS
        if self._levels["quiet_readings"][channel] < needed:
            return None
        return self._shared_db.item() + self._levels_db.item(channel)

    def level_db(self, channel: int) -> float:
        """The floor; until it has been found, the lowest that it could be."""
        if self._quietest_db is None or self.unsurveyed:
            return self._lowest_db
        shared_db = self._shared_db.item()
        if self._is_floor[channel]:
            return shared_db + self._levels_db.item(channel)
        return shared_db + max(self._quietest_db - self._spread_db, -self._error_db)

    def error_db(self, slot: int, channel: int) -> float:
        """A standard deviation, at most `scale.most_error_db`."""
        return min(_variance(self._bundle, slot, channel) ** 0.5, self.scale.most_error_db)

    def record(self, slot: int, channel: int, energy_db: float) -> float:
        """Returns P(idle) by this reading alone, from even odds."""
        if channel in self.unsurveyed:
            self.unsurveyed[channel] -= 1
            if not self.unsurveyed[channel]:
                del self.unsurveyed[channel]
        if not self._lowest_db - 30 < energy_db < 200:
            return 0.5  # NaN, or a device that gives zeros
        idle, is_signal, may_be_floor = _record(self._bundle, slot, channel, float(energy_db))
        if is_signal:
            self._reconcile()
            return 0.5
        if may_be_floor:
            if self._highest_db()[channel] > self._ceiling_db():
                return min(idle, _LOUD_EVIDENCE)
            if self.is_found or self._is_noise(channel):
                self._is_floor[channel] = True
                self._reconcile()
            elif self._levels_db[channel] > self._weakest_signal_db:
                return min(idle, _LOUD_EVIDENCE)  # so that the policy seeks evidence elsewhere
        return idle

    def take_over(self, other: "NoiseFloor", formers: Sequence[int | None]) -> None:
        """Go on from another design's findings, given the number that each channel had there."""
        for field in ("level_db", "variance"):
            self._shared[field] = other._shared[field]
        for channel, former in enumerate(formers):
            if former is not None and former not in other.unsurveyed:
                self._levels[channel] = other._levels[former]
                self._windows[channel] = other._windows[former]
                self.unsurveyed.pop(channel, None)
        self._reconcile()

    def _is_noise(self, channel: int) -> bool:
        level = self._levels[channel]
        highest_db = level["level_db"] + _SURE_DEVIATIONS * math.sqrt(level["variance"])
        return highest_db < self._weakest_signal_db or level["departures"] > _DEPARTURES

    def _highest_db(self) -> np.ndarray:
        return self._levels_db + 2 * np.sqrt(self._levels["variance"])

    def _ceiling_db(self) -> float:
        return min(self._top_db, float(self._highest_db().min()) + self._spread_db)

    def _reconcile(self) -> None:
        """A level that the others show to be a signal is sought again."""
        ceiling_db = self._ceiling_db()
        self._levels[self._levels_db > ceiling_db] = unknown_levels(1, ceiling_db, self.scale)
        self._quietest_db = min(self._levels_db[self._is_floor].tolist(), default=None)


@kernel
def _record(bundle: Bundle, slot: int, channel: int, energy_db: float) -> tuple[float, bool, bool]:
    """P(idle); whether the level has proved to be a signal; and whether it is due to be judged."""
    levels, shared, windows, (bias_db, noise, gap_db, search_noise) = bundle.arrays
    level = levels[channel]
    window = windows[channel]
    reading_db = energy_db - bias_db
    idle = take_reading(level, window, shared[0], slot, reading_db, noise, gap_db, search_noise)
    is_signal = is_refuted(level)
    if is_signal:
        step_down(level, window, noise, gap_db)
    return idle, is_signal, not level.is_floor and level.quiet_readings >= _QUIET_READINGS


@kernel
def _variance(bundle: Bundle, slot: int, channel: int) -> float:
    level = bundle.arrays[0][channel]
    shared = bundle.arrays[1][0]
    return variance_in(shared, slot) + variance_in(level, slot) * level.is_floor
