"""The messages between a daemon and a radio, each one ZeroMQ frame of MessagePack."""

from typing import Annotated

import msgspec
from msgspec import Meta, Struct

from cogradio.engine.primaries import PrimaryUser
from cogradio.engine.spectrum.settings import MAX_CHANNELS
from cogradio.engine.units import Decibels
from cogradio.engine.vocabulary import Capabilities, FrameResult, Grant, Report

VERSION = 1
MAX_MESSAGE_BYTES = 2**20
MAX_GRANTS_IN_FLIGHT = 64


class Hello(Struct, frozen=True, tag="hello"):
    """Opens a daemon's session with a radio, and states its protocol version."""

    version: int
    daemon: str = ""  # a name by which one that has reconnected is known again


class Welcome(Struct, frozen=True, tag="welcome"):
    """Answers `Hello` with the radio's capabilities, identity and clock."""

    version: int
    capabilities: Capabilities
    time_s: float
    identity: dict[str, str] = {}  # which radio it is
    heartbeat_s: float = 0.0  # if not 0, it wants a message at least so often


class SetChannels(Struct, frozen=True, tag="set_channels"):
    """Between grants. The last two are for a simulated radio, which otherwise keeps its own."""

    channels_hz: Annotated[tuple[float, ...], Meta(max_length=MAX_CHANNELS)] = ()  # (): its own
    primaries: tuple[PrimaryUser, ...] = ()
    channel_gains_db: tuple[Decibels, ...] = ()


class ChannelsSet(Struct, frozen=True, tag="channels_set"):
    """Confirms a change of channels, with the radio's new capabilities and its clock."""

    capabilities: Capabilities
    time_s: float


class Hush(Struct, frozen=True, tag="hush"):
    """Send nothing more on the grants given so far, or on their lease. Has no answer."""


class Heartbeat(Struct, frozen=True, tag="heartbeat"):
    """The daemon is still there. Has no answer."""


class Settle(Struct, frozen=True, tag="settle"):
    """Stop waiting for feedback."""


class Settled(Struct, frozen=True, tag="settled"):
    """Returns the results of the frames that were open when the daemon stopped waiting."""

    results: tuple[FrameResult, ...]


class Refusal(Struct, frozen=True, tag="refusal"):
    """Tells the daemon why the radio rejected its message."""

    reason: str


class Ping(Struct, frozen=True, tag="ping"):
    """Needs no answer: the radio learns from the socket whether its daemon is still there."""


Request = Hello | Grant | Settle | SetChannels | Hush | Heartbeat
Reply = Welcome | Report | Settled | ChannelsSet | Refusal | Ping

encode = msgspec.msgpack.Encoder().encode
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode
