"""From the `radio` section and its profile to a setup, or to a message that says what is wrong."""

from msgspec import structs

from cogradio.engine.errors import InputError
from cogradio.engine.spectrum.settings import MEASURED_ERROR_DB
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.devices.tuning import check_tuning
from cogradio.flowgraphs.iq.recording import RecordingReader, recording_files
from cogradio.flowgraphs.mac.deadline import HEARTBEAT_S, SILENCE_S
from cogradio.flowgraphs.radio.front_end import check_gain, one_of, read_deadline, with_front_end
from cogradio.flowgraphs.radio.settings import RadioSettings
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.feasibility import check_scenario
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.hw_profiles.profile import Profile

_MOST_DELAY_S = SILENCE_S - 4 * HEARTBEAT_S
_NODE_KEYS = (
    *("air", "address", "peer_profile", "transmit", "max_duty_cycle", "transmit_until"),
    *("device", "tx_gain", "rx_gain", "antenna", "clock_source", "ppm", "amplifier"),
)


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
        sample_rate = recording.sample_rate or sample_rate
        receive = recording.antennas

    if profile.traits.uses_recordings:
        scenario = Scenario()  # a recording is its own world
    floor_db, floor_error_db = _noise_floor_figure(radio, profile)
    device = DeviceSettings(
        profile,
        channels_hz,
        sample_rate,
        (transmit, receive),
        oversampling=radio.oversampling or profile.oversampling,
        transmit=radio.transmit,
        allowed_bands=radio.allowed_bands,
    )
    check_tuning(device)
    if profile.traits.has_peer:
        device = _as_node(device, radio)
    if not profile.traits.has_samples and (
        radio.realtime or radio.record or radio.endpoint or radio.publish
    ):
        raise InputError(
            "'profile: model' has no samples, clock or sockets: radio.realtime, record,"
            " endpoint and publish need loopback"
        )
    if profile.traits.is_users_flowgraph:
        _check_bridge(radio)
    elif not profile.traits.uses_recordings:
        check_scenario(scenario, channels_hz, sample_rate, device.antennas)
    elif len(channels_hz) > 1:
        raise InputError("spectrum.channels: a recording holds one channel")
    elif device.oversampling > 1:
        raise InputError("radio.oversampling: a recording is at the modem's own rate")
    return RadioSetup(
        device,
        scenario,
        realtime=radio.realtime or profile.traits.is_hardware,
        source=radio.input,
        sink=radio.record or radio.output,
        air=radio.air,
        address=radio.address,
        noise_floor_db=floor_db,
        noise_floor_error_db=floor_error_db,
    )


def _check_keys_apply(radio: RadioSettings, profile: Profile) -> None:
    """A setting that nothing acts on must not look as if it held."""
    defaults = RadioSettings(profile="")
    given = [f"radio.{key}" for key in _NODE_KEYS if getattr(radio, key) != getattr(defaults, key)]
    if given and not profile.traits.has_peer:
        raise InputError(
            f"{', '.join(given)}: such keys need hardware or 'profile: air', not"
            f" 'profile: {radio.profile}'"
        )


def _noise_floor_figure(radio: RadioSettings, profile: Profile) -> tuple[float, float]:
    """The floor that the engine starts from, and the most by which that may be off."""
    floor_db = profile.noise_floor_db
    error_db = profile.noise_floor_error_db
    if radio.noise_floor_db is not None:
        floor_db = radio.noise_floor_db
        error_db = MEASURED_ERROR_DB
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
    if not profile.traits.uses_recordings:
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


def _as_node(device: DeviceSettings, radio: RadioSettings) -> DeviceSettings:
    """Add what a node with a peer needs.

    The simulated air ignores a device's own settings, so that a real radio's config runs on it.
    """
    profile = device.profile
    if radio.record:
        raise InputError("radio.record goes with 'profile: loopback'")
    if radio.transmit and profile.latency_s + profile.turnaround_s > _MOST_DELAY_S:
        raise InputError(
            f"radio.profile: latency_s and turnaround_s must add up to at most {_MOST_DELAY_S:g} s,"
            f" or the radio could not fall silent within {SILENCE_S:g} s of losing its daemon"
        )
    if profile.traits.is_hardware:
        device = with_front_end(device, radio)
    elif radio.air is None:
        raise InputError("radio.air is missing: the path of the socket where both nodes meet")
    else:
        one_of("radio.antenna", radio.antenna, profile.rx_ports)
        one_of("radio.clock_source", radio.clock_source, profile.clock_sources)
    device = structs.replace(
        device,
        rx_gain=radio.rx_gain,
        max_duty_cycle=radio.max_duty_cycle,
        transmit_until=read_deadline(radio.transmit_until) if radio.transmit else None,
    )
    check_gain("radio.rx_gain", device.first_rx_gain, profile.rx_gains)
    if radio.transmit and radio.address is None:
        raise InputError("radio.address is missing: 1 on one node, which leads, and 2 on the other")
    return device
