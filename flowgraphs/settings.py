"""The `radio` section of a config, and all that the radio process needs once it is checked."""

from pathlib import Path

from msgspec import Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import Hertz
from cogradio.engine.vocabulary import Capabilities
from cogradio.flowgraphs.air.scenario import MAX_DELAY_SPREAD, Scenario
from cogradio.flowgraphs.air.traces import read_trace
from cogradio.flowgraphs.modem.formats import offered_methods
from cogradio.flowgraphs.modem.numerology import BINS, MAX_CARRIER_OFFSET, OCCUPIED, WAVEFORM_ID
from cogradio.flowgraphs.recording import RecordingReader, recording_files
from cogradio.hw_profiles.profile import Antennas, Oversampling, Profile


class RadioSettings(Struct, frozen=True):
    profile: str
    frequency: Hertz = 915e6
    sample_rate: Hertz | None = None
    oversampling: Oversampling | None = None
    antennas: Antennas | None = None
    allowed_bands: tuple[tuple[Hertz, Hertz], ...] = ()
    realtime: bool = False
    endpoint: str | None = None  # of a radio that is started apart
    publish: str | None = None
    record: Path | None = None  # loopback: what the far node hears
    input: Path | None = None  # file
    output: Path | None = None  # file


class RadioSetup(Struct, frozen=True):
    profile: Profile
    scenario: Scenario
    channels_hz: tuple[float, ...]
    sample_rate: float
    antennas: tuple[int, int]  # of the sending node, and of the receiving one
    realtime: bool = False
    source: Path | None = None  # the recording to read
    sink: Path | None = None  # the recording to write
    seed: int = 0
    oversampling: int = 1

    @property
    def capabilities(self) -> Capabilities:
        open_loop = self.profile.driver == "file"
        return Capabilities(
            waveform=WAVEFORM_ID,
            # A recording may hold frames from any kind of sender.
            methods=offered_methods(*self.antennas)
            + (offered_methods(1, 1) if self._hears_more else ()),
            channels_hz=self.channels_hz,
            sample_rate=self.sample_rate,
            sensing_antennas=self.antennas[open_loop],
            noise_floor_db=self.profile.noise_floor_db,
            realtime=self.realtime,
            open_loop=open_loop,
        )

    @property
    def written_files(self) -> tuple[Path, ...]:
        return recording_files(self.sink) if self.sink else ()

    @property
    def _hears_more(self) -> bool:
        return self.source is not None and self.antennas[0] == 2


def prepare(
    radio: RadioSettings, profile: Profile, scenario: Scenario, channels_hz: tuple[float, ...]
) -> RadioSetup:
    """Fill in the profile's defaults, and refuse what the radio cannot do."""
    transmit, receive = map(int, (radio.antennas or profile.antennas).split("x"))
    if transmit > int(profile.antennas[0]) or receive > int(profile.antennas[2]):
        raise InputError(f"radio.antennas: this radio has at most {profile.antennas}")
    sample_rate = profile.sample_rate if radio.sample_rate is None else radio.sample_rate
    _check_files(radio, profile)
    if radio.input is not None:
        recording = RecordingReader(radio.input)
        if radio.sample_rate not in (None, recording.sample_rate or radio.sample_rate):
            raise InputError(
                f"radio.sample_rate: {radio.input} was recorded at {recording.sample_rate:g} Hz"
            )
        sample_rate, receive = recording.sample_rate or sample_rate, recording.antennas

    if profile.driver == "file":
        scenario = Scenario()  # a recording is its own world
    setup = RadioSetup(
        profile, scenario, channels_hz, sample_rate, (transmit, receive), radio.realtime,
        source=radio.input, sink=radio.record or radio.output,
        oversampling=radio.oversampling or profile.oversampling,
    )  # fmt: skip
    _check_tuning(setup, radio.allowed_bands)
    if profile.driver == "model" and (
        radio.realtime or radio.record or radio.endpoint or radio.publish
    ):
        raise InputError(
            "'profile: model' has no samples, clock or sockets: radio.realtime, record,"
            " endpoint and publish need loopback"
        )
    if profile.driver != "file":
        _check_scenario(setup)
    elif len(channels_hz) > 1:
        raise InputError("spectrum.channels: a recording holds one channel")
    return setup


def _check_files(radio: RadioSettings, profile: Profile) -> None:
    if profile.driver != "file":
        if radio.input or radio.output:
            raise InputError(
                "radio.input and radio.output go with 'profile: file'; a loopback has radio.record"
            )
    elif radio.record or not (radio.input or radio.output):
        raise InputError(
            "'profile: file' takes radio.input, radio.output or both, and no radio.record"
        )
    elif (
        radio.input
        and radio.output
        and recording_files(radio.input) == recording_files(radio.output)
    ):
        raise InputError("radio.output is the same recording as radio.input")


def _check_tuning(setup: RadioSetup, allowed_bands: tuple[tuple[float, float], ...]) -> None:
    low, high = setup.profile.sample_rates
    if not low <= setup.sample_rate <= high:
        raise InputError(
            f"radio.sample_rate: must be from {_mhz(low)} to {_mhz(high)}, not"
            f" {_mhz(setup.sample_rate)}"
        )
    half_width = setup.sample_rate * (OCCUPIED + 1) / BINS / 2
    low, high = setup.profile.frequencies
    for frequency in setup.channels_hz:
        if not low <= frequency <= high:
            raise InputError(
                f"this radio tunes from {_mhz(low)} to {_mhz(high)}, not to {_mhz(frequency)}"
            )
        inside = (
            start <= frequency - half_width and frequency + half_width <= end
            for start, end in allowed_bands
        )
        if allowed_bands and not any(inside):
            raise InputError(
                f"{_mhz(frequency)} ± {_mhz(half_width)} is outside radio.allowed_bands"
            )
        if setup.channels_hz.count(frequency) > 1:
            raise InputError(f"spectrum.channels: {_mhz(frequency)} is given twice")


def _check_scenario(setup: RadioSetup) -> None:
    scenario, channels = setup.scenario, len(setup.channels_hz)
    if len(scenario.primaries) not in (0, channels):
        raise InputError(
            f"scenario.primaries: needs one for each of {channels} channels, not"
            f" {len(scenario.primaries)}"
        )
    most_ppm = 1e6 * MAX_CARRIER_OFFSET * setup.sample_rate / max(setup.channels_hz)
    if abs(scenario.offset_ppm) > most_ppm:
        raise InputError(
            "scenario.offset_ppm: at this frequency and sample rate the receiver follows"
            f" ±{most_ppm:.3g} ppm"
        )
    if scenario.delay_spread_s * setup.sample_rate > MAX_DELAY_SPREAD:
        raise InputError(
            f"scenario.delay_spread_s: at most {MAX_DELAY_SPREAD / setup.sample_rate:g} s at"
            " this sample rate"
        )
    methods = [method.name for method in offered_methods(*setup.antennas)]
    known = methods + [method.partition("-")[2] for method in methods]
    for name in scenario.broken:
        if name.lower() not in known:
            raise InputError(f"scenario.broken: there is no {name!r}{nearest(name, known)}")
    if scenario.trace is not None:
        read_trace(scenario.trace, setup.antennas)


def _mhz(hertz: float) -> str:
    return f"{hertz / 1e6:.9g} MHz"
