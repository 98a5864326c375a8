"""The `radio` section of a config."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from cogradio.engine.units import Decibels, Hertz
from cogradio.flowgraphs.host.endpoints import bridge_endpoint
from cogradio.hw_profiles.profile import Antennas, Oversampling


class RadioSettings(Struct, frozen=True):
    """The keys as a person writes them; `prepare` checks them against the profile."""

    profile: str
    frequency: Hertz = 915e6
    sample_rate: Hertz | None = None
    oversampling: Oversampling | None = None
    antennas: Antennas | None = None
    allowed_bands: tuple[tuple[Hertz, Hertz], ...] = ()
    realtime: bool = False
    endpoint: str | None = None  # of a radio that is started apart
    publish: str | None = None
    curve_keys: Path | None = None  # the folder that `cogradio keys curve` made, for tcp://
    record: Path | None = None  # loopback: what the far node hears
    input: Path | None = None  # file
    output: Path | None = None  # file
    air: Path | None = None  # the socket where two radio processes meet
    address: Literal[1, 2] | None = None  # 1 leads
    peer_profile: str | None = None  # if the other node is another kind of radio
    device: str | None = None  # a serial number or a network address
    tx_gain: Decibels | None = None
    rx_gain: Literal["auto"] | Decibels = "auto"
    antenna: str | None = None  # the port to receive on
    clock_source: str | None = None
    ppm: Annotated[float, Meta(ge=-200, le=200, extra={"unit": "ppm"})] | None = None
    amplifier: bool = False
    transmit: bool = True
    max_duty_cycle: Annotated[float, Meta(gt=0, le=1)] = 1.0
    transmit_until: str | None = None
    noise_floor_db: Decibels | None = None  # as measured, at 0 dB of receive gain
    noise_floor_error_db: Annotated[float, Meta(ge=0, le=100, extra={"unit": "dB"})] | None = None

    def __post_init__(self) -> None:
        if self.endpoint is None and self.profile.lower() == "bridge":
            structs.force_setattr(self, "endpoint", bridge_endpoint())
