"""A config's gains, ports, clock and deadline, checked against the radio's profile."""

import math
import re
import time
from datetime import datetime

from msgspec import structs

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.radio.settings import RadioSettings
from cogradio.hw_profiles.profile import Gains


def with_front_end(device: DeviceSettings, radio: RadioSettings) -> DeviceSettings:
    profile = device.profile
    tx_gain = profile.tx_gains.default if radio.tx_gain is None else radio.tx_gain
    check_gain("radio.tx_gain", tx_gain, profile.tx_gains)
    if radio.amplifier and not profile.traits.has_amplifier:
        raise InputError("radio.amplifier: only a HackRF has one to switch; use radio.tx_gain")
    return structs.replace(
        device,
        selector=radio.device,
        tx_gain=tx_gain,
        antenna=one_of("radio.antenna", radio.antenna, profile.rx_ports),
        clock_source=one_of("radio.clock_source", radio.clock_source, profile.clock_sources),
        ppm=radio.ppm,
        amplifier=radio.amplifier,
    )


def check_gain(key: str, gain_db: float, gains: Gains) -> None:
    if not math.isclose(gain_db, gains.nearest(gain_db), abs_tol=1e-6):
        raise InputError(
            f"{key}: must be from {gains.low:g} to {gains.high:g} dB in steps of {gains.step:g},"
            f" not {gain_db:g}; the nearest is {gains.nearest(gain_db):g} dB"
        )


def read_deadline(written: str | None) -> float | None:
    """The POSIX time of an ISO 8601 date and time, which is local unless it names a zone."""
    if written is None:
        return None
    try:
        text = re.sub(r"\s*(Z|UTC)$", "+00:00", written.strip().upper())
        deadline = datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise InputError(
            "radio.transmit_until: expected a time such as 2031-05-17 18:00 (local) or"
            f" 2031-05-17T16:00Z, not {written!r}"
        ) from None
    if deadline <= time.time():
        raise InputError(f"radio.transmit_until: {written} has passed")
    return deadline


def one_of(key: str, written: str | None, names: tuple[str, ...]) -> str:
    for name in names:
        if written is None or written.lower() == name.lower():
            return name
    raise InputError(f"{key}: this radio has {', '.join(names)}, and no {written!r}")
