"""The config file: read, overridden, and checked as a whole."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from msgspec import Meta, Struct, structs

from cogradio.daemon.plugins import LINK, SPECTRUM, Family
from cogradio.engine.errors import InputError
from cogradio.engine.link.settings import LinkSettings, check_against
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.flowgraphs.air.scenario import Scenario
from cogradio.flowgraphs.endpoints import resolve_endpoint
from cogradio.flowgraphs.payloads.settings import PayloadSettings
from cogradio.flowgraphs.peer.checks import check_sensing, with_traffic
from cogradio.flowgraphs.protocol import MAX_GRANTS_IN_FLIGHT
from cogradio.flowgraphs.recording import recording_files
from cogradio.flowgraphs.settings import RadioSettings, RadioSetup, Traffic, prepare
from cogradio.hw_profiles.profile import load_profile
from cogradio.hw_profiles.validation import build
from cogradio.hw_profiles.yaml_reader import parse_yaml, read_yaml


class DaemonSettings(Struct, frozen=True):
    grants_in_flight: Annotated[int, Meta(ge=1, le=MAX_GRANTS_IN_FLIGHT)] | None = None


class Config(Struct, frozen=True):
    radio: RadioSettings
    link: LinkSettings = LinkSettings()
    spectrum: SpectrumSettings | None = None
    scenario: Scenario = Scenario()
    traffic: Traffic | None = None
    payloads: PayloadSettings | None = None
    daemon: DaemonSettings = DaemonSettings()


class Plan(NamedTuple):
    """A config with every default filled in, and the radio that it describes."""

    config: Config
    setup: RadioSetup

    @property
    def input_files(self) -> list[Path]:
        source, sections = self.setup.source, (self.config.link, self.config.spectrum)
        plugins = (
            Path(each.policy.rpartition(":")[0]) for each in sections if each and ":" in each.policy
        )
        scenario = self.setup.scenario
        recordings = (
            file
            for path in filter(None, (source, scenario.recording))
            for file in (path, *recording_files(path))
        )
        key_file = self.setup.payloads.key_file if self.setup.payloads else None
        return list(filter(None, (key_file, scenario.trace, *recordings, *plugins)))


def load_config(path: Path, overrides: Sequence[str] = (), seed: int = 0) -> Plan:
    """`overrides` are KEY=VALUE, as in `link.theta_min=0.8`."""
    written = read_yaml(path)
    try:
        return resolve_config(written, path.parent, overrides, seed)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def resolve_config(
    written: Any, folder: Path, overrides: Sequence[str] = (), seed: int = 0
) -> Plan:
    """The same for parsed YAML, whose paths start from `folder`."""
    for override in overrides:
        key, equals, value = override.partition("=")
        if not (key and equals):
            raise InputError(f"--set takes KEY=VALUE, not {override!r}")
        written = _with(written, key.strip().lower().split("."), parse_yaml(value, f"--set {key}"))
    config = build(Config, written, folder)

    radio, link, spectrum = config.radio, config.link, config.spectrum
    link = _with_policy(link, LINK, folder)
    channels = (spectrum and spectrum.channels) or (radio.frequency,)
    peer = load_profile(radio.peer_profile, folder) if radio.peer_profile else None
    setup = prepare(radio, load_profile(radio.profile, folder), config.scenario, channels)
    setup = structs.replace(setup, peer_profile=peer)
    setup = with_traffic(setup, config.traffic, config.payloads)
    if spectrum is None and not setup.transmit:  # there is nothing to do but sense
        spectrum = SpectrumSettings()
    if spectrum is not None:
        from cogradio.engine.spectrum.sensing import DetectorDesign  # SciPy is slow to import

        spectrum = structs.replace(_with_policy(spectrum, SPECTRUM, folder), channels=channels)
        check_sensing(setup, spectrum, DetectorDesign(spectrum, setup.capabilities).samples)
    if radio.endpoint is None:  # a radio that runs apart names its methods when it answers
        check_against(link, setup.capabilities.methods)

    radio = structs.replace(
        radio,
        sample_rate=setup.sample_rate,
        antennas="{}x{}".format(*setup.antennas),
        endpoint=radio.endpoint and resolve_endpoint(radio.endpoint, folder, "radio.endpoint"),
        publish=radio.publish and resolve_endpoint(radio.publish, folder, "radio.publish"),
    )
    config = structs.replace(
        config, radio=radio, link=link, spectrum=spectrum, traffic=setup.traffic
    )
    return Plan(config, structs.replace(setup, seed=seed))


def _with_policy(section: Any, family: Family, folder: Path) -> Any:
    """The section with its policy located, and its options read as that policy's."""
    policy = family.locate(section.policy, folder)
    options = build(family.options(policy), section.options, folder, f"{family.section}.options")
    return structs.replace(section, policy=policy, options=options)


def _with(section: Any, path: list[str], value: Any) -> Any:
    if not path:
        return value
    section = section if isinstance(section, dict) else {}
    return section | {path[0]: _with(section.get(path[0]), path[1:], value)}
