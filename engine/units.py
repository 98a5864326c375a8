"""Quantities that configs and messages write with a unit, as in `915 MHz`."""

from typing import Annotated

from msgspec import Meta

Hertz = Annotated[float, Meta(ge=0, le=1e12, extra={"unit": "Hz"})]
Seconds = Annotated[float, Meta(ge=0, extra={"unit": "s"})]
Decibels = Annotated[float, Meta(ge=-200, le=200, extra={"unit": "dB"})]
Probability = Annotated[float, Meta(ge=0, le=1)]


def power_ratio(decibels: float) -> float:
    return 10 ** (decibels / 10)


def mhz(hertz: float) -> str:
    """A frequency in words, to the hertz below 10 GHz."""
    return f"{hertz / 1e6:.10g} MHz"
