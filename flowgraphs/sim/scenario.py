"""The `scenario` section of a config: the world of a simulated radio."""

from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from cogradio.engine.primaries import PrimaryUser
from cogradio.engine.units import Decibels, Hertz, Probability, Seconds

MAX_DELAY_SPREAD = 16  # samples: the whole cyclic prefix

Slots = Annotated[int, Meta(ge=0, le=1000)]
TimeUnit = Literal["ns", "us", "ms", "s", "min", "h", "day"]
DateOrder = Literal["dmy", "mdy", "ymd"]
SnrUnit = Literal["db", "linear"]


class CsvHints(Struct, frozen=True):
    """What the user has said about a CSV trace. The rest is taken from the file."""

    time_column: str | None = None
    time_unit: TimeUnit | None = None
    date_order: DateOrder | None = None
    snr_column: str | None = None
    snr_unit: SnrUnit | None = None


class Scenario(Struct, frozen=True):
    """Configures a simulation's fading, noise, primary users and injected faults."""

    fading: Literal["rayleigh", "awgn"] = "rayleigh"
    snr_db: Decibels = 20.0  # mean, per receive antenna and occupied subcarrier
    doppler_hz: Hertz = 5.0
    correlation: Probability = 0.1
    delay_spread_s: Seconds = 100e-9  # RMS
    offset_ppm: Annotated[float, Meta(ge=-100, le=100, extra={"unit": "ppm"})] = 2.0
    trace: Path | None = None  # replaces fading, snr_db, doppler_hz, correlation and delay_spread_s
    trace_speed: Annotated[float, Meta(gt=0, le=1e9)] = 1.0
    trace_time_column: str | None = None  # these five say what a CSV leaves ambiguous
    trace_time_unit: TimeUnit | None = None
    trace_date_order: DateOrder | None = None
    trace_snr_column: str | None = None
    trace_snr_unit: SnrUnit | None = None
    primaries: tuple[PrimaryUser, ...] = ()
    recording: Path | None = None  # of a band, in place of `primaries`
    recording_rate: Hertz | None = None
    recording_center: Hertz | None = None
    recording_format: Literal["cu8", "cs8", "cu16", "cs16", "cf32"] | None = None
    recording_speed: Annotated[float, Meta(gt=0, le=1e9)] = 1.0
    channel_gains_db: tuple[Decibels, ...] = ()  # added to each channel's SNR
    noise_offset_db: Decibels = 0.0  # the true noise floor, over the profile's
    noise_drift_db: Annotated[float, Meta(ge=0, le=40, extra={"unit": "dB"})] = 0.0  # peak to peak
    noise_drift_slots: Annotated[int, Meta(ge=1)] = 10_000  # its period
    snr_bias_db: Decibels = 0.0  # added to every reported SNR
    absurd_snr: Probability = 0.0  # the share of reported SNRs that are NaN, or 200 dB too high
    distortion_db: Annotated[float, Meta(ge=-100, le=0, extra={"unit": "dB"})] | None = None  # EVM
    broken: tuple[str, ...] = ()  # methods, or MCS such as 16qam-3/4, that never pass
    feedback_loss: Probability = 0.0
    feedback_delay: Slots = 0
    feedback_jitter: Slots = 0  # up to so much more delay, drawn for each frame

    @property
    def trace_hints(self) -> CsvHints:
        return CsvHints(
            time_column=self.trace_time_column,
            time_unit=self.trace_time_unit,
            date_order=self.trace_date_order,
            snr_column=self.trace_snr_column,
            snr_unit=self.trace_snr_unit,
        )

    @property
    def recording_hints(self) -> dict[str, Any]:
        """What a raw recording's name may not say."""
        rate = self.recording_rate
        center = self.recording_center
        return {"sample_rate": rate, "center_hz": center, "format": self.recording_format}

    def breaks(self, method: str) -> bool:
        return any(name.lower() in (method, method.partition("-")[2]) for name in self.broken)
