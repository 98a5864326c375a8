"""A running radio's setup, with another list of channels."""

from collections.abc import Container, Sequence

from msgspec import structs

from cogradio.engine.errors import InputError
from cogradio.engine.primaries import PrimaryUser
from cogradio.engine.spectrum.channel_lists import by_frequency
from cogradio.flowgraphs.devices.tuning import check_tuning
from cogradio.flowgraphs.mac.timing import MAX_CHANNELS
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.feasibility import check_scenario
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.flowgraphs.transport.protocol import SetChannels

# What a scenario says of each channel, and what holds on a frequency that it does not name.
PER_CHANNEL = {"primaries": PrimaryUser(p01=1.0, p11=1.0), "channel_gains_db": 0.0}


def with_channels(own: RadioSetup, request: SetChannels) -> RadioSetup:
    """`own` is what the radio was started with. Raises `InputError` if it may not go there."""
    channels_hz = request.channels_hz or own.device.channels_hz
    if own.source or own.sink:
        raise InputError("the channels cannot change while a recording is read or written")
    if own.profile.traits.has_peer and own.device.transmit and len(channels_hz) > MAX_CHANNELS:
        raise InputError(f"two nodes can hop among {MAX_CHANNELS} channels at most")
    given = {key: values for key in PER_CHANNEL if (values := getattr(request, key))}
    scenario = moved(structs.replace(own.scenario, **given), own, channels_hz, given)
    device = structs.replace(own.device, channels_hz=channels_hz)
    check_tuning(device)
    check_scenario(scenario, channels_hz, device.sample_rate, device.antennas)
    return structs.replace(own, device=device, scenario=scenario)


def moved(
    scenario: Scenario, own: RadioSetup, channels_hz: Sequence[float], given: Container[str]
) -> Scenario:
    """Primary users and gains stay with their frequencies, but for those that are `given` anew."""
    lists = {
        key: tuple(by_frequency(values, own.device.channels_hz, channels_hz, otherwise))
        for key, otherwise in PER_CHANNEL.items()
        if key not in given and (values := getattr(own.scenario, key))
    }
    return structs.replace(scenario, **lists)
