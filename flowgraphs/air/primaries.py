"""A scenario's primary users, slot by slot: Markov chains, or what a recording shows.

Powers are relative to the noise, and zero where a channel is idle.
"""

from typing import NamedTuple

import numpy as np

from cogradio.engine.primaries import Occupancy, PrimaryUser
from cogradio.engine.units import power_ratio


class Change(NamedTuple):
    share: float  # of the slot's turn that has passed when it comes; 1 if none does
    power: float


class MarkovPrimaries:
    def __init__(self, users: tuple[PrimaryUser, ...], seeds: np.random.SeedSequence) -> None:
        self._users, self._occupancy = users, Occupancy(users, np.random.default_rng(seeds))
        self._moments = np.random.default_rng(seeds.spawn(1)[0])
        self._levels = np.array([power_ratio(user.snr_db) for user in users])
        self._stays = np.array([(user.first_slot, user.last_slot or np.inf) for user in users]).T
        self._slot = 0
        self._coming = self._powers_ahead()

    def begin_slot(self, _start_s: float) -> np.ndarray:
        """Each channel's power while it is sensed."""
        powers, self._moment = self._coming, self._moments.random()
        self._occupancy.step()
        self._slot += 1
        self._coming = self._powers_ahead()
        return powers

    def change(self, channel: int, _start_s: float, _end_s: float) -> Change:
        return Change(1.0 if self._users[channel].slotted else self._moment, self._coming[channel])

    def _powers_ahead(self) -> np.ndarray:
        is_present = (self._stays[0] <= self._slot) & (self._slot <= self._stays[1])
        return self._levels * (is_present & self._occupancy.busy)


class RecordedPrimaries:
    """The recording repeats at its end."""

    def __init__(
        self, times_s: np.ndarray, duration_s: float, snr_db: np.ndarray, speed: float
    ) -> None:
        self._times_s, self._period_s = times_s / speed, duration_s / speed
        self._powers = 10 ** (snr_db / 10)

    def begin_slot(self, start_s: float) -> np.ndarray:
        return self._powers[self._row_at(start_s % self._period_s)]

    def change(self, channel: int, start_s: float, end_s: float) -> Change:
        """To the strongest power in the turn, from the first moment that it rises."""
        start_s, length_s = start_s % self._period_s, end_s - start_s
        first = self._row_at(start_s)
        powers = self._powers[first : self._row_at(start_s + length_s) + 1, channel]
        rises_s = self._times_s[first + np.argmax(powers > powers[0])]
        return Change(max(rises_s - start_s, 0) / length_s, powers.max())

    def _row_at(self, time_s: float) -> int:
        return int(self._times_s.searchsorted(time_s, side="right")) - 1
