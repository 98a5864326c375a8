"""A node's receiving side: frames with their times on the device's clock, and energy readings."""

import math
import threading
from collections.abc import Sequence

import numpy as np

from cogradio.engine.vocabulary import Choice, Grant, Reading
from cogradio.flowgraphs.devices.transceiver import Heard, Transceiver
from cogradio.flowgraphs.mac.gain import GainControl
from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.mac.timing import FRAME_SAMPLES
from cogradio.flowgraphs.modem.receiver import DataFrame, Receiver
from cogradio.flowgraphs.sensing.band_plan import whole_blocks
from cogradio.flowgraphs.sensing.detector import EnergyDetector


class Closing(Exception):  # noqa: N818
    """Ends the node's thread, wherever it waits."""


class ReceiveChain:
    """Turns a transceiver's samples into timestamped frames and energy readings."""

    def __init__(self, radio: Transceiver, settings: MacSettings, closing: threading.Event) -> None:
        self._radio = radio
        self._closing = closing
        self._receiver = Receiver(settings.device.antennas[1])
        self._flush = np.zeros((settings.device.antennas[1], FRAME_SAMPLES), np.complex64)
        slot_s = settings.timing.slot / settings.device.sample_rate
        self.gain = GainControl(
            settings.device.profile.rx_gains, settings.device.first_rx_gain, slot_s
        )
        self.time = radio.now()  # up to which it has listened
        self._timeout_samples = settings.timing.slot
        self._origin = 0  # the time at which the receiver's count of samples is 0
        self._pushed = self._settled = 0
        self._tuning = (0.0, False)
        self._gain_db = settings.device.first_rx_gain
        self.set_channels(settings)

    def set_channels(self, settings: MacSettings) -> None:
        self._settings = settings
        self._plan = settings.device.band_plan
        self._detector = EnergyDetector(self._plan)

    def tune(self, channel: int) -> None:
        self._set(self._settings.device.channels_hz[channel], False, self.gain.gain_db)

    def hear(self) -> list[DataFrame]:
        """The frames that the next samples complete."""
        start, samples = self._read(1)
        if not samples.size:
            return []
        frames = []
        if start != self._origin + self._pushed:  # a frame cut by the gap must not swallow the next
            frames = self._push(self._flush)
            self._origin = start - self._pushed
        if start >= self._settled and self._settings.device.rx_gain == "auto":
            self.gain.hear(samples)
        return frames + self._push(samples)

    def skip_to(self, then: int) -> None:
        while self.time < then:
            self._read(self._settings.device.oversampling if self._tuning[1] else 1)

    def sense(self, grant: Grant) -> tuple[tuple[Reading, ...], Choice | None]:
        """A grant's readings, and the choice that they allow. It stays tuned to the last look."""
        energies_db: dict[int, float] = {}
        for look, channels in self._plan.looks(grant.sensed):
            heard = self._look(look, channels, grant.sensing_samples)
            energies_db.update(zip(channels, heard, strict=True))
        return grant.follow(energies_db)

    def _look(self, look: int, channels: Sequence[int], samples: int) -> list[float]:
        """Each channel's energy at 0 dB of gain; NaN if the device gives no samples.

        The gain is always the same, since a receiver's own noise changes with it.
        """
        factor = self._settings.device.oversampling
        pieces = []
        self._set(self._plan.centres_hz[look], factor > 1, self._settings.device.first_rx_gain)
        first = max(self._settled, self._radio.now())  # what waits in buffers is stale
        missing = wanted = whole_blocks(samples) * factor
        while missing > 0:
            if self.time > first + samples + self._timeout_samples:
                return [math.nan] * len(channels)
            start, heard = self._read(factor)
            pieces.append(heard[:, max(first - start, 0) * factor :])
            missing -= pieces[-1].shape[1]
        energies_db = self._detector.read_db(np.hstack(pieces)[:, -wanted:], channels)
        return [energy_db - self._radio.rx_gain_db for energy_db in energies_db]

    def _set(self, frequency_hz: float, wide: bool, gain_db: float) -> None:
        if gain_db != self._gain_db:
            self._gain_db = gain_db
            self._settled = max(self._settled, self._radio.set_rx_gain(gain_db))
        if (frequency_hz, wide) != self._tuning:
            self._tuning = frequency_hz, wide
            self._settled = max(self._settled, self._radio.tune(frequency_hz, wide))

    def _read(self, factor: int) -> Heard:
        if self._closing.is_set():
            raise Closing
        heard = self._radio.read()
        count = heard.samples.shape[1]
        self.time = max(self.time, heard.start + count // factor if count else self._radio.now())
        return heard

    def _push(self, samples: np.ndarray) -> list[DataFrame]:
        self._pushed += samples.shape[1]
        return [
            frame._replace(start=frame.start + self._origin, end=frame.end + self._origin)
            for frame in self._receiver.push(samples)
            if isinstance(frame, DataFrame)
        ]
