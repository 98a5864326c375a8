"""What a kind of radio can do."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import Decibels, Hertz, Seconds
from cogradio.hw_profiles.validation import build, from_folder
from cogradio.hw_profiles.yaml_reader import read_yaml

Antennas = Literal["1x1", "1x2", "2x1", "2x2"]  # transmit × receive
Oversampling = Literal[1, 2, 4, 8, 16]  # the device's sample rate over the modem's

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.yaml"))}


class Profile(Struct, frozen=True):
    driver: Literal["loopback", "model", "file"]
    antennas: Antennas  # the most that it has
    sample_rate: Hertz  # the default
    sample_rates: tuple[Hertz, Hertz]
    frequencies: tuple[Hertz, Hertz]
    noise_floor_db: Decibels  # mean power per sample, relative to full scale
    buffer_s: Seconds  # how far the host may fall behind before a burst is late
    noise_floor_error_db: Decibels = 0.0  # how far off that figure may be, before it is measured
    oversampling: Oversampling = 1  # the default
    settling_s: Seconds = 0.0  # after a retune, until samples are of the new frequency alone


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
        raise InputError(f"{path}: {error}") from None
