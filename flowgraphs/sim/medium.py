"""The air between two nodes, in samples."""

import numpy as np
import scipy.fft

from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    OCCUPIED,
    PAYLOAD_START,
    PAYLOAD_SYMBOLS,
    SYMBOL,
    SYNC_SAMPLES,
    TX_RMS,
)
from cogradio.flowgraphs.sim.propagation import add_burst, noise
from cogradio.flowgraphs.sim.settings import SimSettings
from cogradio.flowgraphs.sim.world import World

NEAR, FAR = 0, 1
_FLIGHT_SAMPLES = 24  # a burst arrives up to this late, so no receiver can know where it starts
_PAYLOAD_AT = SYNC_SAMPLES + PAYLOAD_START * SYMBOL


class Medium:
    """Simulates the fading, noise and interference between two nodes, sample by sample."""

    def __init__(self, settings: SimSettings, world: World | None = None) -> None:
        self.world = world or World(settings)
        self._settings = settings
        self._rng = self.world.rng
        self._noise_power = power_ratio(settings.device.profile.noise_floor_db)
        self._gain = np.float32(np.sqrt(self._noise_power * OCCUPIED / BINS) / TX_RMS)
        self.plan = settings.device.band_plan
        self._members = dict(self.plan.looks(range(len(settings.device.channels_hz))))

    def taps(self, channel: int, time_s: float) -> np.ndarray:
        """From the near node to the far one."""
        return self.world.channels[channel](time_s)

    def background(self, node: int, channel: int, count: int) -> np.ndarray:
        """What a node hears while the other is silent."""
        power = self._noise_power * self.world.noise(channel)
        return noise(self._settings.device.antennas[node], count, power, self._rng)

    def look(self, node: int, look: int, count: int) -> np.ndarray:
        """`count` samples of a node's whole sampled band, with every channel in it."""
        members = self._members[look]
        if self._settings.device.oversampling == 1:
            return self.background(node, members[0], count)
        world = self.world
        size = len(self.plan.taper)
        carriers = np.fft.fftfreq(count, 1 / size)
        density = np.full(count, world.floor)
        for channel in members:
            is_inside = abs(carriers - self.plan.offset_bins(channel, look)) <= (OCCUPIED + 1) / 2
            density[is_inside] += world.noise(channel) - world.floor
        white = noise(self._settings.device.antennas[node], count, self._noise_power, self._rng)
        return scipy.fft.ifft(white * np.sqrt(density, dtype=np.float32), norm="ortho")

    def turn(self, node: int, channel: int, start: int, first: int, count: int) -> np.ndarray:
        """Its background from sample `first` of a turn that begins at `start`."""
        samples = self.background(node, channel, count)
        at, later = self.world.change(channel, start)
        if at < first + count:
            samples[:, max(at - first, 0) :] *= np.float32(
                (later / self.world.noise(channel)) ** 0.5
            )
        return samples

    def spoil(self, burst: np.ndarray, method: int) -> None:
        """The transmitter's faults, in place: gain and phase noise on the payload, where no SNR
        estimate sees it."""
        power = 100.0 if self.world.is_broken[method] else self.world.distortion
        if power:
            payload = burst[:, _PAYLOAD_AT : _PAYLOAD_AT + PAYLOAD_SYMBOLS * SYMBOL]
            payload *= (1 + noise(1, payload.shape[1], power, self._rng)) / np.float32(
                np.sqrt(1 + power)
            )

    def add(
        self,
        samples: np.ndarray,
        at: int,
        sender: int,
        channel: int,
        burst: np.ndarray,
        taps: np.ndarray,
    ) -> None:
        """Add what the other node hears of a burst that `sender` starts at sample `at`."""
        offset = self._settings.scenario.offset_ppm * 1e-6
        if sender == FAR:
            taps = np.ascontiguousarray(taps.transpose(1, 0, 2))
            offset = -offset
        carrier = (
            2
            * np.pi
            * offset
            * self._settings.device.channels_hz[channel]
            / self._settings.device.sample_rate
        )
        flight, turn = self._rng.random(2)
        add_burst(
            samples,
            burst,
            self._gain * taps,
            at + _FLIGHT_SAMPLES * flight,
            offset,
            carrier,
            2 * np.pi * turn,
        )
