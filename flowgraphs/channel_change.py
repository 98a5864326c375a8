"""A running radio's setup, with another list of channels."""

from collections.abc import Container, Sequence

from msgspec import structs

from cogradio.engine.errors import InputError
from cogradio.engine.primaries import PrimaryUser
from cogradio.engine.spectrum.channel_lists import by_frequency
from cogradio.flowgraphs.air.feasibility import check_scenario
from cogradio.flowgraphs.air.scenario import Scenario
from cogradio.flowgraphs.hardware.tuning import check_tuning
from cogradio.flowgraphs.peer.grid import MAX_CHANNELS
from cogradio.flowgraphs.protocol import SetChannels
from cogradio.flowgraphs.settings import RadioSetup

# What a scenario says of each channel, and what holds on a frequency that it does not name.
PER_CHANNEL = {"primaries": PrimaryUser(p01=1.0, p11=1.0), "channel_gains_db": 0.0}


def with_channels(own: RadioSetup, request: SetChannels) -> RadioSetup:
    """`own` is what the radio was started with. Raises `InputError` if it may not go there."""
    channels_hz = request.channels_hz or own.channels_hz
    if own.source or own.sink:
        raise InputError("the channels cannot change while a recording is read or written")
    if own.profile.has_peer and own.transmit and len(channels_hz) > MAX_CHANNELS:
        raise InputError(f"two nodes can hop among {MAX_CHANNELS} channels at most")
    given = {key: values for key in PER_CHANNEL if (values := getattr(request, key))}
    scenario = moved(structs.replace(own.scenario, **given), own, channels_hz, given)
    setup = structs.replace(own, channels_hz=channels_hz, scenario=scenario)
    check_tuning(setup)
    check_scenario(scenario, channels_hz, setup.sample_rate, setup.antennas)
    return setup


def moved(
    scenario: Scenario, own: RadioSetup, channels_hz: Sequence[float], given: Container[str]
) -> Scenario:
    """Primary users and gains stay with their frequencies, but for those that are `given` anew."""
    lists = {
        key: tuple(by_frequency(values, own.channels_hz, channels_hz, otherwise))
        for key, otherwise in PER_CHANNEL.items()
        if key not in given and (values := getattr(own.scenario, key))
    }
    return structs.replace(scenario, **lists)
