"""Where a transmission's power lies: the channel with its skirts, and what the mixer adds."""

from cogradio.engine.units import mhz
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.modem.numerology import BINS, OCCUPIED

# Both in sample rates, either side of the centre. The symbols have square edges, so at ±0.5 the
# spectrum is only 17 dB down; it ends where the interpolating filter's stop band begins.
CARRIERS = (OCCUPIED + 1) / BINS / 2
SKIRTS = 0.6


def lo_offset(settings: DeviceSettings) -> float:
    """How far above the channel the oscillator is put, to keep its leakage out of the signal."""
    # A USRP shifts in its FPGA, from outside the sampled band; for a HackRF the host does it.
    offset = (
        settings.device_rate if settings.profile.traits.shifts_in_fpga else settings.sample_rate
    )
    return offset if offset <= settings.profile.max_lo_offset else 0.0


def emission(settings: DeviceSettings, frequency_hz: float) -> tuple[float, float]:
    """From the lower skirt to the far edge of the image, which lies beyond the oscillator."""
    half_width = settings.sample_rate * (SKIRTS if settings.profile.traits.has_peer else CARRIERS)
    return frequency_hz - half_width, frequency_hz + 2 * lo_offset(settings) + half_width


def outside_bands(settings: DeviceSettings, frequency_hz: float) -> str | None:
    """Why the operator may not send there, if not. Only a simulator needs no bands."""
    low, high = emission(settings, frequency_hz)
    bands = settings.allowed_bands
    if any(start <= low and high <= end for start, end in bands):
        return None
    if not (bands or settings.profile.traits.is_hardware):
        return None
    reason = (
        f"{mhz(frequency_hz)} emits from {mhz(low)} to {mhz(high)}"
        f"{' (skirts, LO leakage and image)' if lo_offset(settings) else ''},"
        " which is outside radio.allowed_bands"
    )
    shifts = [
        min(max(0, start - low), end - high) for start, end in bands if end - start >= high - low
    ]
    if not shifts:
        return f"{reason}; no band is {mhz(high - low)} wide"
    return f"{reason}; the nearest that fits is {mhz(frequency_hz + min(shifts, key=abs))}"
