"""Whether a config's traffic and spectrum settings suit a node with a peer."""

import math

from msgspec import structs

from cogradio.engine.errors import InputError
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.flowgraphs.mac.settings import TrafficKind
from cogradio.flowgraphs.mac.timing import MAX_CHANNELS
from cogradio.flowgraphs.network.keys import read_key
from cogradio.flowgraphs.network.settings import PayloadSettings
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.flowgraphs.sim.wire import air_endpoint

_LOOPBACK_ONLY = (
    *("snr_bias_db", "absurd_snr", "distortion_db", "broken"),
    *("feedback_loss", "feedback_delay", "feedback_jitter"),
)


def with_traffic(
    setup: RadioSetup, traffic: TrafficKind | None, payloads: PayloadSettings | None
) -> RadioSetup:
    """Only a simulated radio with nothing else to send fills the air unasked."""
    if not setup.device.transmit:  # a node's own config serves for listening too
        payloads = traffic = None
    if (payloads or traffic == "payloads") and not setup.profile.traits.has_peer:
        raise InputError("payloads need a node that transmits, on hardware or 'profile: air'")
    if setup.profile.traits.has_peer and setup.profile.traits.is_simulated:
        for key in _LOOPBACK_ONLY:
            if getattr(setup.scenario, key) != getattr(Scenario(), key):
                raise InputError(f"scenario.{key} needs 'profile: loopback' or 'profile: model'")
    if setup.air:
        air_endpoint(setup.air, 1)
    if payloads:
        read_key(payloads.key_file)
    default: TrafficKind = (
        "payloads" if payloads or setup.profile.traits.is_hardware else "saturate"
    )
    return structs.replace(
        setup,
        traffic=traffic or default,
        payloads=payloads,
        realtime=setup.realtime or payloads is not None,  # the host's protocols keep to its clock
    )


def sensing_delay_s(setup: RadioSetup) -> float:
    """From the end of a look to the start of the burst, with the time that building it may take."""
    return setup.profile.latency_s + setup.timing.slack / setup.device.sample_rate


def check_sensing(setup: RadioSetup, spectrum: SpectrumSettings, samples: int) -> None:
    if not (setup.profile.traits.has_peer and setup.device.transmit):
        return
    if len(setup.device.channels_hz) > MAX_CHANNELS:
        raise InputError(f"spectrum.channels: two nodes can hop among {MAX_CHANNELS} at most")
    if spectrum.channels_per_slot > 1:
        raise InputError(
            "spectrum.channels_per_slot: the peer listens on one channel, so a node senses"
            " only that"
        )
    if samples > setup.timing.longest_look:
        raise InputError(
            f"spectrum: sensing would take {samples} samples, and a turn has room for"
            f" {setup.timing.longest_look}; raise protect_snr_db, collision_limit or false_alarm"
        )
    delay_s = sensing_delay_s(setup)
    limit = spectrum.collision_limit
    unseen = -math.expm1(-delay_s / spectrum.primary_idle_time)
    if unseen > limit:
        raise InputError(
            "spectrum.collision_limit: this radio's delay from sensing to air is"
            f" {1e3 * delay_s:.3g} ms, in which a primary user returns unseen {unseen:.1%} of the"
            f" time, so {limit:g} would mean nothing; it needs primary users that stay away for"
            f" {-delay_s / math.log1p(-limit):.3g} s on average (spectrum.primary_idle_time)"
        )
