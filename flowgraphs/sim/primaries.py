"""A scenario's primary users, slot by slot: Markov chains, or what a recording shows.

Powers are relative to the noise, and zero where a channel is idle.
"""

from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cogradio.engine.primaries import Occupancy, PrimaryUser
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.flowgraphs.survey.activity import channel_activity
from cogradio.flowgraphs.survey.findings import Activity


class Change(NamedTuple):
    """Gives the moment in a slot at which a primary user's power changes, and the new power."""

    share: float  # of the slot's turn that has passed when it comes; 1 if none does
    power: float


NO_CHANGE = Change(1.0, 0.0)


class MarkovPrimaries:
    """Simulates each channel's primary user power from a two-state Markov chain."""

    def __init__(self, users: tuple[PrimaryUser, ...], seeds: np.random.SeedSequence) -> None:
        self._users = users
        self._occupancy = Occupancy(users, np.random.default_rng(seeds))
        self._moments = np.random.default_rng(seeds.spawn(1)[0])
        self._levels = np.array([power_ratio(user.snr_db) for user in users])
        self._stays = np.array([(user.first_slot, user.last_slot or np.inf) for user in users]).T

    def begin_slot(self, slot: int, _start_s: float) -> np.ndarray:
        """Each channel's power while it is sensed."""
        powers = self._powers_in(slot)
        self._moment = self._moments.random()
        self._occupancy.step()
        self._slot = slot
        return powers

    def change(self, channel: int, _start_s: float, _end_s: float) -> Change:
        if self._users[channel].slotted:
            return NO_CHANGE
        return Change(self._moment, self._powers_in(self._slot + 1)[channel])

    def _powers_in(self, slot: int) -> np.ndarray:
        is_present = (self._stays[0] <= slot) & (slot <= self._stays[1])
        return self._levels * (is_present & self._occupancy.busy)


class RecordedPrimaries:
    """The recording repeats at its end."""

    def __init__(self, activity: Activity, speed: float) -> None:
        self._times_s = activity.times_s / speed
        self._period_s = activity.duration_s / speed
        self._powers = 10 ** (activity.snr_db / 10)

    def begin_slot(self, _slot: int, start_s: float) -> np.ndarray:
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


def build_primaries(
    scenario: Scenario,
    channels_hz: tuple[float, ...],
    sample_rate: float,
    seeds: np.random.SeedSequence,
) -> MarkovPrimaries | RecordedPrimaries | None:
    if scenario.recording is None:
        return MarkovPrimaries(scenario.primaries, seeds) if scenario.primaries else None
    width_hz = sample_rate * (OCCUPIED + 1) / BINS
    modified = scenario.recording.stat().st_mtime_ns if scenario.recording.exists() else 0
    activity = _analyse(
        scenario.recording, modified, channels_hz, width_hz, **scenario.recording_hints
    )
    return RecordedPrimaries(activity, scenario.recording_speed)


@lru_cache(maxsize=4)  # a comparison plays one recording many times
def _analyse(
    path: Path, _modified: int, channels_hz: tuple[float, ...], width_hz: float, **hints: Any
) -> Activity:
    return channel_activity(path, channels_hz, width_hz, **hints)
