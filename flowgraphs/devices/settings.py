"""How one radio is to be set."""

import math
from typing import Literal

from msgspec import Struct

from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.hw_profiles.profile import Profile


class DeviceSettings(Struct, frozen=True):
    """A radio's tuning, gains and ports, and the operator's limits on what it sends."""

    profile: Profile
    channels_hz: tuple[float, ...]
    sample_rate: float  # the modem's
    antennas: tuple[int, int]  # of the sending node, and of the receiving one
    oversampling: int = 1
    selector: str | None = None  # a serial number or a network address
    tx_gain: float = 0.0
    rx_gain: Literal["auto"] | float = "auto"
    antenna: str = "TX/RX"
    clock_source: str = "internal"
    ppm: float | None = None  # by how much the crystal runs fast, if that is known
    amplifier: bool = False
    transmit: bool = True
    allowed_bands: tuple[tuple[float, float], ...] = ()
    max_duty_cycle: float = 1.0
    transmit_until: float | None = None  # POSIX time

    @property
    def device_rate(self) -> float:
        return self.sample_rate * self.oversampling

    @property
    def first_rx_gain(self) -> float:
        return self.profile.rx_gains.default if self.rx_gain == "auto" else self.rx_gain

    @property
    def settling_samples(self) -> int:
        return math.ceil(self.profile.settling_s * self.sample_rate)

    @property
    def band_plan(self) -> BandPlan:
        return BandPlan(self.channels_hz, self.sample_rate, self.oversampling)
