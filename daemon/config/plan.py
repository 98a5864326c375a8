"""The config file: read, overridden, and checked as a whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct, structs

from cogradio.daemon.config.metrics_address import parse_address
from cogradio.daemon.config.overrides import overridden
from cogradio.daemon.config.plugins import LINK, SPECTRUM, Family
from cogradio.engine.errors import InputError
from cogradio.engine.link.settings import FittedOptions, LinkSettings, check_against
from cogradio.engine.spectrum.detection.design import DetectorDesign
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.engine.validation import UnknownKeyError, build
from cogradio.flowgraphs.host.endpoints import resolve_endpoint, resolve_radio_endpoint
from cogradio.flowgraphs.iq.recording import recording_files
from cogradio.flowgraphs.mac.settings import TrafficKind
from cogradio.flowgraphs.network.settings import PayloadSettings
from cogradio.flowgraphs.radio.channel_change import PER_CHANNEL, moved
from cogradio.flowgraphs.radio.checks import check_sensing, with_traffic
from cogradio.flowgraphs.radio.prepare import prepare
from cogradio.flowgraphs.radio.settings import RadioSettings
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.flowgraphs.transport.protocol import MAX_GRANTS_IN_FLIGHT
from cogradio.hw_profiles.profile import Profile, load_profile
from cogradio.hw_profiles.reader.yaml_reader import read_yaml


class DaemonSettings(Struct, frozen=True):
    """Configures the daemon's pipelining, control socket, state file, run log and metrics."""

    grants_in_flight: Annotated[int, Meta(ge=1, le=MAX_GRANTS_IN_FLIGHT)] | None = None
    control: str | None = None  # where `ctl` finds it, beside the socket that follows from the path
    state: Path | None = None  # without it, a run starts cold and stores nothing
    log: Path | None = None  # a run log that rotates
    log_cap_mb: Annotated[float, Meta(ge=0.1, le=1e9, extra={"unit": "MB"})] = 100.0  # in all
    metrics: str | None = None  # PORT or HOST:PORT, for Prometheus


class Config(Struct, frozen=True):
    """Holds every section of a config file as typed settings."""

    radio: RadioSettings
    link: LinkSettings = LinkSettings()
    spectrum: SpectrumSettings | None = None
    scenario: Scenario = Scenario()
    traffic: TrafficKind | None = None
    payloads: PayloadSettings | None = None
    daemon: DaemonSettings = DaemonSettings()


_SECTIONS: dict[str, type[Struct]] = {
    "radio": RadioSettings,
    "link": LinkSettings,
    "spectrum": SpectrumSettings,
    "scenario": Scenario,
    "payloads": PayloadSettings,
    "daemon": DaemonSettings,
}


class Plan(NamedTuple):
    """A config with every default filled in, and the radio that it describes."""

    config: Config
    setup: RadioSetup

    @property
    def input_files(self) -> list[Path]:
        (config, setup) = self
        scenario = self.setup.scenario
        files = [scenario.trace, setup.payloads.key_file if setup.payloads else None]
        for path in filter(None, (setup.source, scenario.recording)):
            files += [path, *recording_files(path)]
        for section in (config.link, config.spectrum):
            if section and ":" in section.policy:
                files.append(Path(section.policy.rpartition(":")[0]))
        if isinstance(config.link.options, FittedOptions):
            files.append(config.link.options.model)
        return list(filter(None, files))


class ConfigFile(NamedTuple):
    """A file, and what the command line adds to it: KEY=VALUE, as in `link.theta_min=0.8`."""

    path: Path
    overrides: Sequence[str] = ()
    defaults: Sequence[str] = ()  # for keys that the file leaves out

    def load(self, seed: int) -> tuple[Any, Plan]:
        """As written, and as checked."""
        written = read_yaml(self.path)
        try:
            written = overridden(written, self.defaults, replace=False)
            written = overridden(written, self.overrides)
            return written, resolve_config(written, self.path.parent, seed=seed)
        except InputError as error:
            raise InputError(f"{self.path}: {error}") from None


def load_config(path: Path, overrides: Sequence[str] = (), seed: int = 0) -> Plan:
    return ConfigFile(path, overrides).load(seed)[1]


def resolve_config(
    written: Any,
    folder: Path,
    overrides: Sequence[str] = (),
    seed: int = 0,
    former: RadioSetup | None = None,
) -> Plan:
    """The same for parsed YAML, whose paths start from `folder`.

    With a `former` setup, what its scenario says of each channel stays with that frequency.
    """
    config = _build(overridden(written, overrides), folder)

    radio = config.radio
    link = config.link
    spectrum = config.spectrum
    link = with_policy(link, LINK, folder)
    channels = (spectrum and spectrum.channels) or (radio.frequency,)
    if former is not None:
        old, new = former.scenario, config.scenario
        given = [key for key in PER_CHANNEL if getattr(new, key) != getattr(old, key)]
        config = structs.replace(config, scenario=moved(new, former, channels, given))
    peer = load_profile(radio.peer_profile, folder) if radio.peer_profile else None
    setup = prepare(radio, load_profile(radio.profile, folder), config.scenario, channels)
    setup = structs.replace(setup, peer_profile=peer)
    setup = with_traffic(setup, config.traffic, config.payloads)
    if spectrum is None and not setup.device.transmit:  # there is nothing to do but sense
        spectrum = SpectrumSettings()
    if spectrum is not None:
        if setup.profile.traits.is_users_flowgraph:
            raise InputError("spectrum: a bridge chooses methods, and does not sense or retune")
        spectrum = structs.replace(with_policy(spectrum, SPECTRUM, folder), channels=channels)
        check_sensing(setup, spectrum, DetectorDesign(spectrum, setup.capabilities).samples)
    if radio.endpoint is None:  # a radio that runs apart names its methods when it answers
        check_against(link, setup.capabilities.methods)
    if setup.profile.traits.has_peer and link.rules:
        link.rulebook(setup.capabilities.methods).check_everywhere(channels)

    endpoints = {
        key: resolve_radio_endpoint(address, folder, f"radio.{key}", radio.curve_keys)
        for key in ("endpoint", "publish")
        if (address := getattr(radio, key))
    }
    antennas = "{}x{}".format(*setup.device.antennas)
    radio = structs.replace(
        radio, sample_rate=setup.device.sample_rate, antennas=antennas, **endpoints
    )
    daemon = _checked(config.daemon, folder)
    config = structs.replace(
        config, radio=radio, link=link, spectrum=spectrum, traffic=setup.traffic, daemon=daemon
    )
    return Plan(config, structs.replace(setup, seed=seed))


def with_policy(section: Any, family: Family, folder: Path) -> Any:
    """The section with its policy located, and its options read as that policy's."""
    policy = family.locate(section.policy, folder)
    options = build(family.options(policy), section.options, folder, f"{family.section}.options")
    return structs.replace(section, policy=policy, options=options)


def _build(written: Any, folder: Path) -> Config:
    """A key that belongs elsewhere is sent there."""
    try:
        return build(Config, written, folder)
    except UnknownKeyError as error:
        key = f"{error.section}.{error.name}".lstrip(".")
        if error.section and error.section not in _SECTIONS:
            raise
        if homes := [name for name, kind in _SECTIONS.items() if error.name in _keys(kind)]:
            places = " or ".join(f"{home}.{error.name}" for home in homes)
            raise InputError(f"unknown key {key!r}; did you mean {places}?") from None
        if error.name in _keys(Profile):
            raise InputError(
                f"unknown key {key!r}; {error.name} is a key of a radio's profile: copy a shipped"
                " profile, change it there, and give the copy's path as radio.profile"
            ) from None
        raise


def _keys(kind: type[Struct]) -> tuple[str, ...]:
    return kind.__struct_fields__


def _checked(daemon: DaemonSettings, folder: Path) -> DaemonSettings:
    if daemon.metrics is not None:
        parse_address(daemon.metrics)
    control = daemon.control and resolve_endpoint(daemon.control, folder, "daemon.control")
    return structs.replace(daemon, control=control)
