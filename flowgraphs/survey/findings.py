"""What a survey reports, and the two-state chain that sums up a channel."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from msgspec import Struct

# A table of bursts has these columns. Power is above the noise, and linear.
START, END, FREQUENCY, LOW, HIGH, POWER = range(6)
MAX_BURSTS = 500_000
MAX_LISTED = 50_000
MAX_CHANNELS = 10_000
_MIN_CHANGES = 5
_MIN_SLOTS = 30

Progress = Callable[[str, float], None]  # a stage, and the share of it that is done


class Burst(Struct):
    """Reports one detected transmission's times, frequency, bandwidth and power."""

    start_s: float
    end_s: float
    frequency_hz: float
    bandwidth_hz: float
    power_db: float


class Channel(Struct):
    """Reports a surveyed channel's band, duty cycle and Markov transition probabilities."""

    frequency_hz: float
    width_hz: float
    duty_cycle: float | None
    p01: float | None  # busy, then idle
    p11: float | None  # idle, then idle


class Survey(Struct):
    """Reports the noise floor, bursts, carriers and channels found in a recording."""

    sample_rate: float | None
    center_hz: float | None
    duration_s: float
    slot_s: float | None
    noise_floor_db: float | None
    burst_count: int
    bursts: list[Burst]
    carriers: list[Burst]  # on from start to end
    channels: list[Channel]


class Activity(NamedTuple):
    """Gives the SNR of the signals on each channel over the course of a recording."""

    times_s: np.ndarray  # the start of each row, from 0
    duration_s: float
    snr_db: np.ndarray  # [row, channel], -inf where idle


class Picture:
    """Power [time, frequency], averaged down to a fixed size as it streams by."""

    SIZE = 512

    def begin(
        self, rows: int, duration_s: float, frequencies_hz: np.ndarray, retuned: bool = False
    ) -> None:
        self.duration_s = duration_s
        self.retuned = retuned
        self._rows, bins = rows, len(frequencies_hz)
        self._columns = np.arange(0, bins, -(-bins // self.SIZE))
        self.frequencies_hz = self._narrowed(frequencies_hz[np.newaxis])[0]
        self._sums = np.zeros((min(rows, self.SIZE), len(self._columns)))
        self._counts = np.zeros(len(self._sums))

    def add(self, first_row: int, power: np.ndarray) -> None:
        rows = np.minimum(first_row + np.arange(len(power)), self._rows - 1)
        places = rows * len(self._sums) // self._rows
        lines, starts, counts = np.unique(places, return_index=True, return_counts=True)
        self._sums[lines] += self._narrowed(np.add.reduceat(power, starts))
        self._counts[lines] += counts

    def decibels(self) -> np.ma.MaskedArray:
        return 10 * np.ma.log10(self._sums / np.maximum(self._counts, 1)[:, np.newaxis])

    def _narrowed(self, rows: np.ndarray) -> np.ndarray:
        widths = np.diff(self._columns, append=rows.shape[1])
        return np.add.reduceat(rows, self._columns, axis=1) / widths


def earliest(table: np.ndarray) -> np.ndarray:
    """As many of a table's bursts as are listed."""
    return table[np.argsort(table[:, START], kind="stable")[:MAX_LISTED]]


def listed(table: np.ndarray) -> list[Burst]:
    start, end, hz, low, high, power = earliest(table).T
    columns = start.round(9), end.round(9), hz.round(1), (high - low).round(1)
    return list(map(Burst, *(each.tolist() for each in (*columns, in_decibels(power).round(2)))))


def in_decibels(power: np.ndarray) -> np.ndarray:
    with np.errstate(divide="ignore"):
        return 10 * np.log10(power)


def chain(steps: np.ndarray) -> tuple[float | None, float | None]:
    """p01 and p11 from counts of steps [from, to], with 0 for busy and 1 for idle.

    Slots within one burst say little, so the evidence is the number of changes. A channel that
    never changes tells of one state only.
    """
    changes = steps[0, 1] + steps[1, 0]
    if steps.sum() < _MIN_SLOTS or 0 < changes < _MIN_CHANGES:
        return None, None
    p01, p11 = (float(row[1] / row.sum()) if row.sum() else None for row in steps)
    return p01, p11


def runs(flags: np.ndarray) -> np.ndarray:
    """[run, (start, stop)] of the true values."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)
