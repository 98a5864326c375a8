"""The `spectrum` section of a config, and each policy's options."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from cogradio.engine.errors import InputError
from cogradio.engine.policies import Builtin
from cogradio.engine.units import Hertz, Probability

MAX_CHANNELS = 1024
MEASURED_ERROR_DB = 1.0  # of a noise floor that was measured; a larger error makes a figure rough


class WhittleOptions(Struct, frozen=True):
    """Transition probabilities, one for all channels or one for each; else they are learned."""

    p01: Probability | tuple[Probability, ...] | None = None
    p11: Probability | tuple[Probability, ...] | None = None

    def __post_init__(self) -> None:
        if (self.p01 is None) != (self.p11 is None):
            raise ValueError("give both p01 and p11, or neither")


class RoundRobinOptions(Struct, frozen=True):
    """Tells round-robin sensing whether occupancy is positively or negatively correlated."""

    correlation: Literal["positive", "negative"] | None = None  # the sign of p11 − p01


SPECTRUM_POLICIES = {
    "whittle": Builtin("cogradio.engine.spectrum.policies.whittle:Whittle", WhittleOptions),
    "myopic": Builtin("cogradio.engine.spectrum.policies.whittle:Myopic", WhittleOptions),
    "round-robin": Builtin(
        "cogradio.engine.spectrum.policies.round_robin:RoundRobin", RoundRobinOptions
    ),
    "thompson": Builtin("cogradio.engine.spectrum.policies.memoryless:Thompson"),
    "random": Builtin("cogradio.engine.spectrum.policies.memoryless:Random"),
}


class SpectrumSettings(Struct, frozen=True):
    """Configures the channels, their selection and sensing, and primary user protection."""

    policy: str = "whittle"
    channels: Annotated[tuple[Hertz, ...], Meta(max_length=MAX_CHANNELS)] = ()
    channels_per_slot: Annotated[int, Meta(ge=1)] = 1
    collision_limit: Annotated[float, Meta(gt=0, lt=1)] = 0.05
    protect_snr_db: Annotated[float, Meta(ge=-20, le=60, extra={"unit": "dB"})] = -5.0
    false_alarm: Annotated[float, Meta(gt=0, lt=1)] = 0.1
    sensing_time: Annotated[float, Meta(gt=0, le=1000, extra={"unit": "s"})] | None = None
    noise_uncertainty_db: Annotated[float, Meta(ge=0, le=10, extra={"unit": "dB"})] = 0.1
    noise_spread_db: Annotated[float, Meta(ge=0, le=100, extra={"unit": "dB"})] | None = None
    primary_idle_time: Annotated[float, Meta(gt=0, extra={"unit": "s"})] = 1.0  # its mean
    options: Any = {}

    def __post_init__(self) -> None:
        if self.channels_per_slot > max(len(self.channels), 1):
            raise ValueError(
                f"channels_per_slot is {self.channels_per_slot}, more than there are channels"
            )
        for name in ("p01", "p11") if isinstance(self.options, WhittleOptions) else ():
            given = getattr(self.options, name)
            if isinstance(given, tuple) and len(given) != max(len(self.channels), 1):
                raise InputError(
                    f"spectrum.options.{name}: give one value, or one for each of the"
                    f" {max(len(self.channels), 1)} channels, not {len(given)}"
                )
