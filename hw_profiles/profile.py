"""What a kind of radio can do."""

from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import Decibels, Hertz, Seconds
from cogradio.engine.validation import build, from_folder
from cogradio.hw_profiles.drivers import DRIVERS, Driver, DriverName
from cogradio.hw_profiles.reader.yaml_reader import read_yaml

Antennas = Literal["1x1", "1x2", "2x1", "2x2"]  # transmit × receive
Oversampling = Literal[1, 2, 4, 8, 16]  # the device's sample rate over the modem's

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


class Gains(Struct, frozen=True):
    """What an amplifier chain can be set to, over all its stages."""

    low: Decibels = 0.0
    high: Decibels = 0.0
    step: Annotated[float, Meta(gt=0, extra={"unit": "dB"})] = 1.0
    default: Decibels = 0.0  # for a receiver, where `auto` starts

    def __post_init__(self) -> None:
        if not self.low <= self.default <= self.high:
            raise ValueError("default must lie from low to high")

    def nearest(self, gain_db: float) -> float:
        steps = round((gain_db - self.low) / self.step)
        return min(self.low + max(steps, 0) * self.step, self.high)


class Profile(Struct, frozen=True):
    """One model of radio: its ranges, its timing and its noise floor."""

    driver: DriverName
    antennas: Antennas  # the most that it has
    sample_rate: Hertz  # the modem's, by default
    sample_rates: tuple[Hertz, Hertz]  # on hardware, the device's: after oversampling
    frequencies: tuple[Hertz, Hertz]
    noise_floor_db: Decibels  # mean power per sample, relative to full scale, at 0 dB of gain
    buffer_s: Seconds  # how far the host may fall behind before a burst is late
    noise_floor_error_db: Decibels = 0.0  # how far off that figure may be, before it is measured
    oversampling: Oversampling = 1  # the default
    settling_s: Seconds = 0.0  # after a retune, until samples are of the new frequency alone
    latency_s: Seconds = 0.0  # from the newest sample read to the earliest burst on the air
    turnaround_s: Seconds = 0.0  # from a burst's nominal end until the receiver hears again
    burst_s: Seconds = 0.0  # the longest burst of a turn
    keying_s: Seconds = 0.0  # how much longer than its burst the transmitter is on
    rx_gains: Gains = Gains()
    tx_gains: Gains = Gains()
    rate_step: Hertz = 0.0  # the device's rate is a multiple of this
    rate_divides: Hertz = 0.0  # or this over a whole number
    max_lo_offset: Hertz = 0.0  # how far aside the oscillator can be put
    max_hop: Hertz = 1e12  # a longer hop outlasts `latency_s`
    crystal_ppm: Annotated[float, Meta(ge=0, extra={"unit": "ppm"})] = 0.0  # its tolerance
    rx_ports: tuple[str, ...] = ("TX/RX",)  # the first is the default, here and below
    clock_sources: tuple[str, ...] = ("internal",)
    device_args: str = ""  # for the driver, as in type=b200
    subdevices: tuple[str, ...] = ()  # UHD's name for each channel

    def __post_init__(self) -> None:
        if self.traits.has_peer and not (self.latency_s and self.burst_s):
            raise ValueError(f"'driver: {self.driver}' needs latency_s and burst_s")
        if not (self.rx_ports and self.clock_sources):
            raise ValueError("rx_ports and clock_sources each need an entry")

    @property
    def traits(self) -> Driver:
        return DRIVERS[self.driver]


def load_profile(name: str, folder: Path) -> Profile:
    """A shipped profile by its name, or a user's own by its path from `folder`."""
    if name.lower() in SHIPPED:
        path = SHIPPED[name.lower()]
    elif Path(name).suffix.lower() in (".yaml", ".yml"):
        path = from_folder(folder, name)
    else:
        raise InputError(f"radio.profile: there is no {name!r}{nearest(name, SHIPPED)}")
    written = read_yaml(path)
    try:
        return build(Profile, written, path.parent)
    except InputError as error:
        raise InputError(f"{path}: {str(error).removeprefix(': ')}") from None
