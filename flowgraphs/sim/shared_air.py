"""The `air` device: a half-duplex transceiver on a simulated air that another process shares.

Each side makes what it hears from its own scenario and the other's bursts. A burst is told of at
least `latency_s` ahead, and neither side's time runs past what the other has promised, so a slow
host slows the air down and loses nothing.
"""

import math
from pathlib import Path

import numpy as np

from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.devices.clock import WallClock
from cogradio.flowgraphs.devices.transceiver import Heard
from cogradio.flowgraphs.sim.medium import FAR, NEAR, Medium
from cogradio.flowgraphs.sim.settings import SimSettings
from cogradio.flowgraphs.sim.wire import Note, Wire
from cogradio.flowgraphs.sim.world import World

_TIMEOUT_S = 1.0  # after which a process that says nothing has left the air
_JOIN_S = 0.1
_MOST_LAG_S = 0.25  # that is made up for after a stall
_ECHO = 128  # samples: more than flight time and multipath add to a burst


class SharedAir:
    """Simulates a half-duplex transceiver whose peer runs in another process."""

    def __init__(
        self, settings: SimSettings, place: Path, address: int, slot: int, realtime: bool
    ) -> None:
        """The nodes meet at the path `place`. A slot lasts `slot` samples."""
        self._address = address
        self._realtime = realtime
        self.rx_gain_db = settings.device.first_rx_gain
        self._settings = settings
        self._slot = slot
        self._medium = Medium(settings, World(settings, self._slot))
        self._latency = math.floor(settings.device.profile.latency_s * settings.device.sample_rate)
        self._clock = WallClock(settings.device.sample_rate, _MOST_LAG_S)
        self._now = self._slot_start = self._settled = self._promised = 0
        self._tuning = self._former = settings.device.channels_hz[0], False
        self._sending = range(0)
        self._arrivals: list[tuple[int, float, np.ndarray]] = []  # start, frequency, samples
        self._horizon: int | None = None  # the other's promise, while it is there
        self._wire = Wire(place, self._address)
        self._take_notes(_JOIN_S)

    def set_channels(self, settings: SimSettings) -> None:
        self._settings, self._medium = settings, Medium(settings, World(settings, self._slot))
        self._slot_start = 0
        self._tuning = (settings.device.channels_hz[0], False)
        self._former = self._tuning

    def now(self) -> int:
        return self._now

    def tune(self, frequency_hz: float, wide: bool = False) -> int:
        # Until it has settled it hears the old frequency, in the new width.
        self._former = self._tuning if wide == self._tuning[1] else (frequency_hz, wide)
        self._tuning = (frequency_hz, wide)
        self._settled = self._now + self._settings.device.settling_samples
        return self._settled

    def set_rx_gain(self, gain_db: float) -> int:
        self.rx_gain_db = gain_db
        return self._now

    def read(self) -> Heard:
        self._wait_for(self._now + self._step)
        while self._now >= self._slot_start + self._slot:
            self._slot_start += self._slot
            self._medium.world.begin_slot(self._slot_start)
        start = self._now
        sending = self._sending
        edges = (self._slot_start + self._slot, self._settled, sending.start, sending.stop)
        self._now = min(start + self._step, *(edge for edge in edges if edge > start))
        if start in sending:
            return Heard(start, np.empty((self._settings.device.antennas[FAR], 0), np.complex64))
        samples = self._sound(start, *(self._former if start < self._settled else self._tuning))
        parts = samples.view(np.float32)
        np.clip(parts * np.float32(power_ratio(self.rx_gain_db / 2)), -1, 1, out=parts)
        return Heard(start, samples)

    def send(self, start: int, frequency_hz: float, burst: np.ndarray) -> None:
        self._sending = range(start, start + burst.shape[1])
        self._promised = self._sending.stop
        self._wire.tell(
            Note(self._now, self._promised, False, start, frequency_hz, len(burst), burst.tobytes())
        )

    def faults(self) -> list[tuple[int, str]]:
        return []

    def close(self) -> None:
        self._wire.tell(Note(self._now, self._now, leaves=True))
        self._wire.close()

    @property
    def _step(self) -> int:
        return max(self._latency // 4, 1)

    def _sound(self, start: int, frequency_hz: float, wide: bool) -> np.ndarray:
        count = self._now - start
        settings = self._settings
        if wide:
            look = self._medium.plan.centres_hz.index(frequency_hz)
            return self._medium.look(FAR, look, count * settings.device.oversampling)
        channel = settings.device.channels_hz.index(frequency_hz)
        samples = self._medium.turn(FAR, channel, self._slot_start, start - self._slot_start, count)
        self._arrivals = [each for each in self._arrivals if each[0] + each[2].shape[1] > start]
        for first, sent_hz, burst in self._arrivals:
            if sent_hz == frequency_hz and first < self._now:
                piece = burst[:, max(start - first, 0) : self._now - first]
                samples[:, max(first - start, 0) :][:, : piece.shape[1]] += piece
        return samples

    def _wait_for(self, then: int) -> None:
        if self._now + self._latency >= self._promised + 2 * self._step or self._horizon is None:
            self._promised = max(self._promised, self._now + self._latency)
            self._wire.tell(Note(self._now, self._promised))
        if self._horizon is None:
            self._take_notes(0)
        while self._horizon is not None and self._horizon < then:
            if not self._take_notes(_TIMEOUT_S):
                self._horizon = None
        if self._realtime or self._horizon is None:
            if self._clock.catch_up(self._now) > self._now:
                self._clock.resume()
            self._clock.wait_until(then)
        else:
            self._clock.resume()

    def _take_notes(self, timeout_s: float) -> bool:
        """False if none came."""
        note = first = self._wire.next_note(timeout_s)
        while note:
            if note.time > self._promised + 2 * self._slot:  # it was here first: join its time
                self._now = self._promised = note.time
                self._clock.resume()
            is_behind = note.silent_until < self._now - 2 * self._slot  # it has yet to join ours
            self._horizon = None if note.leaves or is_behind else note.silent_until
            if note.antennas and note.frequency_hz in self._settings.device.channels_hz:
                self._arrivals.append((note.start, note.frequency_hz, self._propagate(note)))
            note = self._wire.next_note(0)
        return first is not None

    def _propagate(self, note: Note) -> np.ndarray:
        """The channel holds for the whole burst."""
        settings = self._settings
        channel = self._settings.device.channels_hz.index(note.frequency_hz)
        antennas = min(note.antennas, settings.device.antennas[NEAR])
        burst = (
            np.frombuffer(note.samples, np.complex64).reshape(note.antennas, -1)[:antennas].copy()
        )
        taps = self._medium.taps(channel, note.start / settings.device.sample_rate)[
            :, :antennas
        ].copy()
        heard = np.zeros((settings.device.antennas[FAR], burst.shape[1] + _ECHO), np.complex64)
        self._medium.add(heard, 0, NEAR, channel, burst, taps)
        return heard
