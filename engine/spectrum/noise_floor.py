"""Each channel's noise floor, tracked through readings of which any may hold a primary user.

A reading is the floor, a weak signal at a learned level, or anything stronger. A Kalman filter
takes it in as far as it is likely to be the floor, and most of the drift is common to all channels.
The floor may thus creep up but never steps up, so no jammer becomes the floor; it steps down as
soon as something quieter shows. Too low a floor costs only throughput.
"""

import copy
import math
from collections.abc import Sequence

from scipy.special import digamma, polygamma

from cogradio.engine.vocabulary import Capabilities

_DB = 10 / math.log(10)
_COMMON_DRIFT, _OWN_DRIFT = 3e-5, 3e-6  # dB² a slot
_UNMODELLED = 0.05**2  # dB²
_STRONG_DENSITY = 1 / 30  # per dB
_SHARE_GAIN, _LEVEL_GAIN = 1 / 15, 1 / 100
_LEAST_SHARES = 0.001, 0.06, 0.02  # so that a newcomer is taken for a signal at once
_SELDOM = 0.3  # a share of idle readings
_FIRST_READINGS = 12  # of every channel, before a rough figure is improved on
_IDLE_READINGS = 20  # after which a level counts as the floor
# A CUSUM test for a quieter level: its assumed share, the most that one reading adds, the alarm.
_QUIETER_SHARE, _MOST_SUSPICION, _ALARM = 0.05, 5.0, 24.0


class _Channel:
    def __init__(self, offset_db: float, variance: float, weak_db: float, settled: bool) -> None:
        self.offset_db, self.variance = offset_db, variance  # beside what is common
        self.weak_db = weak_db  # over the floor
        self.shares = [0.5, 0.25, 0.25]  # of readings: floor, weak, strong
        self.idle_readings = _IDLE_READINGS if settled else 0.0
        self.slot = self.readings = 0
        self.suspicion = self.quieter_db = 0.0


class NoiseFloor:
    def __init__(self, radio: Capabilities, terms: float, busy_db: float, spread_db: float) -> None:
        """A reading averages `terms` powers, and the weakest primary user adds `busy_db` to it.

        No channel's floor is more than `spread_db` above another's.
        """
        self._bias_db = _DB * float(digamma(terms) - math.log(terms))
        self._noise = _DB**2 * float(polygamma(1, terms))  # a reading's variance
        self._gap_db = min(busy_db, max(5 * self._noise**0.5, 1.2))  # up to the weakest signal
        self.most_error_db = self._gap_db / 4
        self._spread_db = spread_db
        self._lowest_db = radio.noise_floor_db - radio.noise_floor_error_db
        # A rough figure could hide a primary user, so the search goes down from its highest value.
        is_rough = radio.noise_floor_error_db > self._gap_db / 2
        self._common_db = radio.noise_floor_db + radio.noise_floor_error_db * is_rough
        self._variance = 0.0 if is_rough else (radio.noise_floor_error_db / 3) ** 2
        self._slot = 0
        self._channels = [self._fresh(0.0, settled=not is_rough) for _ in radio.channels_hz]
        self.unsurveyed = dict.fromkeys(range(len(self._channels) * is_rough), _FIRST_READINGS)

    def take_over(self, other: "NoiseFloor", formers: Sequence[int | None]) -> None:
        """Go on from another design's findings, given the number that each channel had there."""
        for channel, former in enumerate(formers):
            if former is not None and former not in other.unsurveyed:
                own = self._channels[channel] = copy.deepcopy(other._channels[former])
                own.weak_db = max(own.weak_db, self._gap_db)
                self.unsurveyed.pop(channel, None)
            elif channel in self.unsurveyed:  # its search still starts from the top
                self._channels[channel].offset_db += self._common_db - other._common_db
        self._common_db, self._variance, self._slot = other._common_db, other._variance, other._slot
        lowest_db = min(own.offset_db for own in self._channels)
        self._hold_spread(lowest_db)

    def level_db(self, channel: int) -> float:
        """The floor; until it has been found, the lowest that it could be."""
        own = self._channels[channel]
        if self.unsurveyed or own.idle_readings < _IDLE_READINGS:
            return self._lowest_db
        return self._common_db + own.offset_db

    def error_db(self, slot: int, channel: int) -> float:
        """A standard deviation, at most `most_error_db`."""
        return min(sum(self._variances(slot, self._channels[channel])) ** 0.5, self.most_error_db)

    def record(self, slot: int, channel: int, energy_db: float) -> float:
        """Returns P(idle) by this reading alone, from even odds."""
        if channel in self.unsurveyed:
            self.unsurveyed[channel] -= 1
            if not self.unsurveyed[channel]:
                del self.unsurveyed[channel]
        if not self._lowest_db - 30 < energy_db < 200:
            return 0.5  # NaN, or a device that gives zeros
        own = self._channels[channel]
        self._variance, own.variance = self._variances(slot, own)
        self._slot = own.slot = max(slot, self._slot)
        excess_db = energy_db - self._bias_db - self._common_db - own.offset_db
        width = math.sqrt(self._noise + self._variance + own.variance + _UNMODELLED)

        bounded_db = max(excess_db, -self._gap_db - 8 * width)
        if_idle = _normal(bounded_db, width)
        if_weak = _normal(bounded_db - own.weak_db, width)
        if_strong = (
            _STRONG_DENSITY * math.erfc((self._gap_db + width - excess_db) / width / 2**0.5) / 2
        )
        idle_share, weak_share, strong_share = map(max, own.shares, _LEAST_SHARES)
        idle, weak, strong = idle_share * if_idle, weak_share * if_weak, strong_share * if_strong
        total = idle + weak + strong + 1e-300
        odds = _normal(max(excess_db + self._gap_db, 0), width) / total
        if self._finds_quieter(own, energy_db - self._bias_db, odds):
            self._step_down(channel, own.quieter_db - self._common_db)
            return 0.5
        own.readings += 1
        gain = max(_SHARE_GAIN, 1 / (own.readings + 1))
        for n, part in enumerate((idle, weak, strong)):
            own.shares[n] += gain * (part / total - own.shares[n])
        if excess_db > -4 * width:  # else it is a quieter level, or a glitch
            self._follow(own, excess_db, idle / total, weak / total, width)
        return if_idle / (if_idle + (weak + strong) / (weak_share + strong_share) + 1e-300)

    def _follow(
        self, own: _Channel, excess_db: float, idle: float, weak: float, width: float
    ) -> None:
        gain = idle / (self._noise + self._variance + own.variance)
        self._common_db += gain * self._variance * excess_db
        own.offset_db += gain * own.variance * excess_db
        rise_db = gain * (self._variance + own.variance) * excess_db
        self._variance *= 1 - gain * self._variance
        own.variance *= 1 - gain * own.variance
        own.idle_readings += idle
        own.weak_db += _LEVEL_GAIN * weak * (excess_db - own.weak_db)
        least_db = self._gap_db - width / 10
        # Where a weak signal hides the floor, the floor must stay under it, and fall with it.
        hidden = max(1 - own.shares[0] / _SELDOM, 0) * own.shares[1]
        own.weak_db -= hidden * rise_db
        own.offset_db -= hidden * max(least_db - own.weak_db, 0)
        own.weak_db = min(max(own.weak_db, least_db), self._gap_db + 3 * width)

    def _finds_quieter(self, own: _Channel, level_db: float, odds: float) -> bool:
        added = min(math.log1p(_QUIETER_SHARE * (odds - 1)), _MOST_SUSPICION)
        own.suspicion = max(own.suspicion + added, 0.0)
        if added > 0:
            own.quieter_db += (level_db - own.quieter_db) * added / max(own.suspicion, added)
        return own.suspicion > _ALARM

    def _step_down(self, channel: int, offset_db: float) -> None:
        self._channels[channel] = self._fresh(offset_db, settled=False)
        self._hold_spread(offset_db)

    def _hold_spread(self, lowest_db: float) -> None:
        for number, other in enumerate(self._channels):
            if other.offset_db > lowest_db + self._spread_db:
                self._channels[number] = self._fresh(lowest_db + self._spread_db, settled=False)

    def _fresh(self, offset_db: float, settled: bool) -> _Channel:
        variance = _UNMODELLED if settled else self.most_error_db**2
        return _Channel(offset_db, variance, self._gap_db, settled)

    def _variances(self, slot: int, own: _Channel) -> tuple[float, float]:
        most = self.most_error_db**2
        return (
            min(self._variance + _COMMON_DRIFT * max(slot - self._slot, 0), most),
            min(own.variance + _OWN_DRIFT * max(slot - own.slot, 0), most),
        )


def _normal(deviation: float, width: float) -> float:
    return math.exp(-0.5 * (deviation / width) ** 2) / (width * math.sqrt(2 * math.pi))
