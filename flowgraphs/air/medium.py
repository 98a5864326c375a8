"""The air between two nodes, in samples."""

import numpy as np

from cogradio.engine.primaries import Occupancy
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.air.channels import build_channels
from cogradio.flowgraphs.air.propagation import add_burst, noise
from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED, TX_RMS
from cogradio.flowgraphs.settings import RadioSetup

NEAR, FAR = 0, 1
_FLIGHT_SAMPLES = 24  # a burst arrives up to this late, so no receiver can know where it starts


class Medium:
    """Fading, offsets, noise and primary users. Each has a random stream of its own, so two runs
    with one seed meet the same world whatever they send."""

    def __init__(self, setup: RadioSetup) -> None:
        self._setup = setup
        fading, primaries, self._rng = (
            np.random.default_rng(seed) for seed in np.random.SeedSequence(setup.seed).spawn(3)
        )
        self._channels = build_channels(
            setup.scenario, len(setup.channels_hz), setup.antennas, setup.sample_rate, fading
        )
        self._occupancy = Occupancy(setup.scenario.primaries, primaries)
        self._noise_power = power_ratio(setup.profile.noise_floor_db)
        self._gain = np.sqrt(self._noise_power * OCCUPIED / BINS) / TX_RMS

    @property
    def busy(self) -> tuple[bool, ...]:
        return self._occupancy.busy or (False,) * len(self._channels)

    def next_slot(self) -> None:
        self._occupancy.step()

    def taps(self, channel: int, time_s: float) -> np.ndarray:
        """From the near node to the far one."""
        return (self._gain * self._channels[channel](time_s)).astype(np.complex64, order="C")

    def background(self, node: int, channel: int, count: int) -> np.ndarray:
        """What a node hears while the other is silent. A primary user is Gaussian, like the
        noise."""
        power = self._noise_power
        if self.busy[channel]:
            power *= 1 + power_ratio(self._setup.scenario.primaries[channel].snr_db)
        return noise(self._setup.antennas[node], count, power, self._rng)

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
        offset = self._setup.scenario.offset_ppm * 1e-6
        if sender == FAR:
            taps, offset = np.ascontiguousarray(taps.transpose(1, 0, 2)), -offset
        carrier = 2 * np.pi * offset * self._setup.channels_hz[channel] / self._setup.sample_rate
        flight, turn = self._rng.random(2)
        add_burst(
            samples, burst, taps, at + _FLIGHT_SAMPLES * flight, offset, carrier, 2 * np.pi * turn
        )
