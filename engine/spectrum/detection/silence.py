"""Telling the operator why no channel reads idle, and what to do about it."""

from cogradio.engine.spectrum.detection.noise_floor import NoiseFloor
from cogradio.engine.vocabulary import Capabilities, Reading

_BUSY_READINGS = 300  # in a row
_FEW_IDLE = 0.1  # as a share of the readings
_MEASURE = "measure the floor with the antenna port terminated, and set radio.noise_floor_db"


class SilenceReporter:
    """Follows the readings, and says each cause of silence once."""

    def __init__(self, floor: NoiseFloor, radio: Capabilities) -> None:
        self._floor = floor
        self._radio = radio
        self._last: Reading | None = None
        self._busy_readings = 0  # in a row
        self._readings = 0
        self._idle_readings = 0
        self._was_found = False
        self.reason: str | None = None  # as it was told, for as long as there is no floor

    def review(self, reading: Reading) -> str | None:
        """A notice, if this reading calls for one."""
        floor = self._floor
        self._last = reading
        self._readings += 1
        self._idle_readings += reading.idle
        if floor.unsurveyed:
            return None
        self._busy_readings = 0 if reading.idle else self._busy_readings + 1
        was_found = self._was_found
        self._was_found = floor.is_found
        if floor.is_found and not was_found:
            self.reason = None
            self._busy_readings = 0
            return self._floor_is_assumed(reading.channel) if floor.is_rough else None
        if self.reason:
            return None
        if (level_db := floor.doubtful_db(reading.channel)) is not None:
            self.reason = self._level_is_doubtful(level_db)
            return self.reason
        if self._busy_readings == _BUSY_READINGS:
            notice = self._all_is_busy(reading)
            self.reason = None if floor.is_found else notice
            return notice
        return None

    def closing_notice(self) -> str | None:
        """For a silent run that ends before it has either found a floor or said why not."""
        was_silent = self._idle_readings < _FEW_IDLE * self._readings
        if self._last is None or self._floor.is_found or self.reason or not was_silent:
            return None
        level_db = self._floor.lowest_level_db
        level_db = self._last.energy_db if level_db is None else level_db
        doubt = self._level_is_doubtful(level_db)
        return f"the run ended before a noise floor was found, and {doubt}"

    @property
    def _figure(self) -> str:
        radio = self._radio
        return (
            f"the radio's figure for its floor is {radio.noise_floor_db:g} ±"
            f" {radio.noise_floor_error_db:g} dB"
        )

    def _level_is_doubtful(self, level_db: float) -> str:
        notice = (
            f"free channels may count as busy: a steady level of {level_db:.1f} dB could be noise"
            f" or a primary user that never pauses, since {self._figure}. If it reads the same"
            f" with the antenna port terminated, set radio.noise_floor_db: {level_db:.1f}"
        )
        if self._floor.is_rough:
            return notice
        return f"{notice}; if that is set, lower radio.noise_floor_error_db"

    def _floor_is_assumed(self, channel: int) -> str:
        return (
            f"the noise floor is taken to be {self._floor.level_db(channel):.1f} dB, since signals"
            f" have come and gone over that level; to be sure of it, {_MEASURE}"
        )

    def _all_is_busy(self, last: Reading) -> str:
        floor = f"{self._floor.level_db(last.channel):.1f} dB"
        return (
            f"nothing has read idle in {_BUSY_READINGS} readings; the last was"
            f" {last.energy_db:.1f} dB, over a noise floor taken to be {floor}. Choose other"
            f" channels or, if these are free, {_MEASURE}"
        )
