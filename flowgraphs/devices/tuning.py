"""Whether a radio can run at a sample rate and on a set of channels."""

import math

from cogradio.engine.errors import InputError
from cogradio.engine.units import mhz
from cogradio.flowgraphs.devices.emission import lo_offset, outside_bands
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.modem.numerology import MAX_CARRIER_OFFSET
from cogradio.hw_profiles.profile import Profile

RATE_TOLERANCE = 1e-6  # less than any of these radios' crystals is off by


def check_tuning(settings: DeviceSettings) -> None:
    profile = settings.profile
    channels = settings.channels_hz
    _check_rate(settings)
    low, high = profile.frequencies
    high -= lo_offset(settings)
    for frequency in channels:
        if not low <= frequency <= high:
            closest = min(max(frequency, low), high)
            raise InputError(
                f"this radio tunes from {mhz(low)} to {mhz(high)}, not to {mhz(frequency)};"
                f" {_unit_hint(frequency, low, high) or f'the nearest is {mhz(closest)}'}"
            )
        if channels.count(frequency) > 1:
            raise InputError(f"spectrum.channels: {mhz(frequency)} is given twice")
    if settings.transmit:
        _check_sending(settings)


def corrected(settings: DeviceSettings, frequency_hz: float) -> float:
    """What to ask of a radio whose crystal is `ppm` fast."""
    return frequency_hz / (1 + 1e-6 * (settings.ppm or 0))


def crystal_warning(settings: DeviceSettings) -> str | None:
    """If two such radios, each at the edge of its tolerance, would not hear each other."""
    apart = 2e-6 * settings.profile.crystal_ppm * max(settings.channels_hz)
    followed = MAX_CARRIER_OFFSET * settings.sample_rate
    is_corrected = settings.ppm is not None or settings.clock_source != "internal"
    if apart <= followed or is_corrected or not settings.transmit:
        return None
    return (
        f"two of these radios may be {apart / 1e3:.0f} kHz apart, and the receiver follows"
        f" ±{followed / 1e3:.0f} kHz: set radio.ppm on both, or a radio.sample_rate of"
        f" {apart / MAX_CARRIER_OFFSET / 1e6:.2f} MHz or more"
    )


def _check_rate(settings: DeviceSettings) -> None:
    profile = settings.profile
    factor = settings.oversampling if profile.traits.is_hardware else 1
    if factor < profile.traits.least_oversampling:
        raise InputError(
            "radio.oversampling: this radio needs room beside its DC spike; the nearest is"
            f" {profile.traits.least_oversampling}"
        )
    wanted = settings.sample_rate * factor
    possible = _nearest_rate(profile, wanted)
    if math.isclose(wanted, possible, rel_tol=RATE_TOLERANCE):
        return
    low, high = profile.sample_rates
    rule = f"from {mhz(low / factor)} to {mhz(high / factor)}"
    if profile.rate_step:
        rule += f" in steps of {mhz(profile.rate_step / factor)}"
    if profile.rate_divides:
        rule += f" and divide {mhz(profile.rate_divides / factor)}"
    hint = _unit_hint(settings.sample_rate, low / factor, high / factor)
    raise InputError(
        f"radio.sample_rate: must be {rule}, not {mhz(settings.sample_rate)};"
        f" {hint or f'the nearest is {mhz(possible / factor)}'}"
    )


def _unit_hint(hertz: float, low: float, high: float) -> str | None:
    """If a number that is out of range would be in it with a unit."""
    for unit, scale in (("MHz", 1e6), ("GHz", 1e9), ("kHz", 1e3)):
        if hertz < 1e4 and low <= hertz * scale <= high:
            return f"a bare number is in hertz: did you mean {hertz:g} {unit}?"
    return None


def _nearest_rate(profile: Profile, wanted: float) -> float:
    low, high = profile.sample_rates
    rate = min(max(wanted, low), high)
    if profile.rate_step:
        return round(rate / profile.rate_step) * profile.rate_step
    if profile.rate_divides and rate:
        divisor = max(profile.rate_divides // rate, 1)
        either = (profile.rate_divides / divisor, profile.rate_divides / (divisor + 1))
        return min(either, key=lambda each: abs(each - rate))
    return rate


def _check_sending(settings: DeviceSettings) -> None:
    profile = settings.profile
    channels = settings.channels_hz
    if profile.traits.is_hardware and not settings.allowed_bands:
        raise InputError(
            "radio.allowed_bands is missing: give the [low, high] pairs that you are licensed to"
            " send in, or only listen with 'radio.transmit: false'"
        )
    for frequency in channels:
        if reason := outside_bands(settings, frequency):
            raise InputError(reason)
    if max(channels) - min(channels) > profile.max_hop:
        raise InputError(
            f"spectrum.channels: this radio hops at most {mhz(profile.max_hop)} in time for a"
            f" burst, so from {mhz(min(channels))} the highest is"
            f" {mhz(min(channels) + profile.max_hop)}"
        )
