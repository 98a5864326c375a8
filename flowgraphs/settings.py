"""The `radio` section of a config, and all that the radio process needs once it is checked."""

import math
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct, structs

from cogradio.engine.errors import InputError
from cogradio.engine.spectrum.settings import MEASURED_ERROR_DB
from cogradio.engine.units import Decibels, Hertz
from cogradio.engine.vocabulary import Capabilities, Method
from cogradio.flowgraphs.air.feasibility import check_scenario
from cogradio.flowgraphs.air.scenario import Scenario
from cogradio.flowgraphs.deadline import HEARTBEAT_S, SILENCE_S
from cogradio.flowgraphs.endpoints import bridge_endpoint
from cogradio.flowgraphs.hardware.front_end import check_gain, one_of, read_deadline, with_front_end
from cogradio.flowgraphs.hardware.tuning import check_tuning
from cogradio.flowgraphs.modem.formats import offered_methods
from cogradio.flowgraphs.modem.numerology import BINS, WAVEFORM_ID
from cogradio.flowgraphs.payloads.settings import PayloadSettings
from cogradio.flowgraphs.peer.grid import Grid
from cogradio.flowgraphs.recording import RecordingReader, recording_files
from cogradio.flowgraphs.sensing.band_plan import BandPlan
from cogradio.hw_profiles.profile import Antennas, Oversampling, Profile

_NODE_KEYS = (
    *("air", "address", "peer_profile", "transmit", "max_duty_cycle", "transmit_until"),
    *("device", "tx_gain", "rx_gain", "antenna", "clock_source", "ppm", "amplifier"),
)

Traffic = Literal["saturate", "payloads"]  # whether filler frames take the room that payloads leave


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
    air: Path | None = None
    address: int | None = None
    device: str | None = None
    tx_gain: float = 0.0
    rx_gain: Literal["auto"] | float = "auto"
    antenna: str = "TX/RX"
    clock_source: str = "internal"
    ppm: float | None = None  # by how much the crystal runs fast, if that is known
    amplifier: bool = False
    transmit: bool = True
    allowed_bands: tuple[tuple[float, float], ...] = ()
    max_duty_cycle: float = 1.0
    transmit_until: float | None = None  # POSIX time
    peer_profile: Profile | None = None
    traffic: Traffic = "saturate"
    payloads: PayloadSettings | None = None
    # What the engine is told of the floor. A simulator's true floor follows the profile alone.
    noise_floor_db: float = 0.0
    noise_floor_error_db: float = 0.0

    @property
    def device_rate(self) -> float:
        return self.sample_rate * self.oversampling

    @property
    def first_rx_gain(self) -> float:
        return self.profile.rx_gains.default if self.rx_gain == "auto" else self.rx_gain

    @property
    def capabilities(self) -> Capabilities:
        open_loop, has_peer = self.profile.driver == "file", self.profile.has_peer
        return Capabilities(
            waveform=WAVEFORM_ID,
            methods=self._methods,
            channels_hz=self.channels_hz,
            sample_rate=self.sample_rate,
            sensing_antennas=self.antennas[open_loop or has_peer],
            sensing_block=BINS,
            sensing_terms=self.band_plan.terms,
            noise_floor_db=self.noise_floor_db,
            noise_floor_error_db=self.noise_floor_error_db,
            realtime=self.realtime or has_peer,
            slot_s=self.grid.slot / self.sample_rate if has_peer else 0.0,
            has_peer=has_peer,
            open_loop=open_loop,
        )

    @property
    def identity(self) -> dict[str, str]:
        """What stored knowledge is tied to, beside the waveform."""
        profile = self.profile
        return {
            "driver": f"{profile.driver} {profile.device_args}".strip(),
            "device": self.device or "",
            "antennas": "{}x{}".format(*self.antennas),
        }

    @property
    def band_plan(self) -> BandPlan:
        return BandPlan(self.channels_hz, self.sample_rate, self.oversampling)

    @property
    def grid(self) -> Grid:
        return Grid.of([self.profile, self.peer_profile or self.profile], self.sample_rate)

    @property
    def settling_samples(self) -> int:
        return math.ceil(self.profile.settling_s * self.sample_rate)

    @property
    def written_files(self) -> tuple[Path, ...]:
        return recording_files(self.sink) if self.sink else ()

    @property
    def _methods(self) -> tuple[Method, ...]:
        if self.profile.driver == "bridge":  # they are not known until it answers
            return ()
        # A recording may hold frames from any kind of sender.
        hears_more = self.source is not None and self.antennas[0] == 2
        return offered_methods(*self.antennas) + (offered_methods(1, 1) if hears_more else ())


def prepare(
    radio: RadioSettings, profile: Profile, scenario: Scenario, channels_hz: tuple[float, ...]
) -> RadioSetup:
    """Fill in the profile's defaults, and refuse what the radio cannot do."""
    transmit, receive = map(int, (radio.antennas or profile.antennas).split("x"))
    if transmit > int(profile.antennas[0]) or receive > int(profile.antennas[2]):
        raise InputError(f"radio.antennas: this radio has at most {profile.antennas}")
    sample_rate = profile.sample_rate if radio.sample_rate is None else radio.sample_rate
    _check_files(radio, profile)
    _check_keys_apply(radio, profile)
    if radio.input is not None:
        recording = RecordingReader(radio.input)
        if radio.sample_rate not in (None, recording.sample_rate or radio.sample_rate):
            raise InputError(
                f"radio.sample_rate: {radio.input} was recorded at {recording.sample_rate:g} Hz"
            )
        sample_rate, receive = recording.sample_rate or sample_rate, recording.antennas

    if profile.driver == "file":
        scenario = Scenario()  # a recording is its own world
    floor_db, floor_error_db = _noise_floor_figure(radio, profile)
    setup = RadioSetup(
        profile, scenario, channels_hz, sample_rate, (transmit, receive),
        realtime=radio.realtime or profile.is_hardware,
        source=radio.input, sink=radio.record or radio.output,
        oversampling=radio.oversampling or profile.oversampling,
        allowed_bands=radio.allowed_bands, transmit=radio.transmit,
        noise_floor_db=floor_db, noise_floor_error_db=floor_error_db,
    )  # fmt: skip
    check_tuning(setup)
    if profile.has_peer:
        setup = _as_node(setup, radio)
    if profile.driver == "model" and (
        radio.realtime or radio.record or radio.endpoint or radio.publish
    ):
        raise InputError(
            "'profile: model' has no samples, clock or sockets: radio.realtime, record,"
            " endpoint and publish need loopback"
        )
    if profile.driver == "bridge":
        _check_bridge(radio)
    elif profile.driver != "file":
        check_scenario(scenario, channels_hz, sample_rate, setup.antennas)
    elif len(channels_hz) > 1:
        raise InputError("spectrum.channels: a recording holds one channel")
    elif setup.oversampling > 1:
        raise InputError("radio.oversampling: a recording is at the modem's own rate")
    return setup


def _check_keys_apply(radio: RadioSettings, profile: Profile) -> None:
    """A setting that nothing acts on must not look as if it held."""
    defaults = RadioSettings(profile="")
    given = [f"radio.{key}" for key in _NODE_KEYS if getattr(radio, key) != getattr(defaults, key)]
    if given and not profile.has_peer:
        raise InputError(
            f"{', '.join(given)}: such keys need hardware or 'profile: air', not"
            f" 'profile: {radio.profile}'"
        )


def _noise_floor_figure(radio: RadioSettings, profile: Profile) -> tuple[float, float]:
    """The floor that the engine starts from, and the most by which that may be off."""
    floor_db, error_db = profile.noise_floor_db, profile.noise_floor_error_db
    if radio.noise_floor_db is not None:
        floor_db, error_db = radio.noise_floor_db, MEASURED_ERROR_DB
    if radio.noise_floor_error_db is not None:
        error_db = radio.noise_floor_error_db
    return floor_db, error_db


def _check_bridge(radio: RadioSettings) -> None:
    if radio.endpoint is None:
        raise InputError("radio.endpoint is missing: the bridge block's own")
    # A limit that nothing enforces must not look as if it held.
    if radio.allowed_bands or radio.record or radio.publish:
        raise InputError(
            "with 'profile: bridge', radio.allowed_bands, record and publish are up to your"
            " flowgraph"
        )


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


def _as_node(setup: RadioSetup, radio: RadioSettings) -> RadioSetup:
    """Add what a node with a peer needs.

    The simulated air ignores a device's own settings, so that a real radio's config runs on it.
    """
    profile = setup.profile
    if radio.record:
        raise InputError("radio.record goes with 'profile: loopback'")
    if radio.transmit and profile.latency_s + profile.turnaround_s > SILENCE_S - 4 * HEARTBEAT_S:
        raise InputError(
            "radio.profile: latency_s and turnaround_s must add up to at most"
            f" {SILENCE_S - 4 * HEARTBEAT_S:g} s, or the radio could not fall silent within"
            f" {SILENCE_S:g} s of losing its daemon"
        )
    if profile.is_hardware:
        setup = with_front_end(setup, radio)
    elif radio.air is None:
        raise InputError("radio.air is missing: the path of the socket where both nodes meet")
    else:
        one_of("radio.antenna", radio.antenna, profile.rx_ports)
        one_of("radio.clock_source", radio.clock_source, profile.clock_sources)
    setup = structs.replace(
        setup,
        air=radio.air,
        address=radio.address,
        rx_gain=radio.rx_gain,
        max_duty_cycle=radio.max_duty_cycle,
        transmit_until=read_deadline(radio.transmit_until) if radio.transmit else None,
    )
    check_gain("radio.rx_gain", setup.first_rx_gain, profile.rx_gains)
    if radio.transmit and radio.address is None:
        raise InputError("radio.address is missing: 1 on one node, which leads, and 2 on the other")
    return setup
