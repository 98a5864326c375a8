"""The messages between a daemon and a radio, each one ZeroMQ frame of MessagePack."""

import msgspec
from msgspec import Struct

from cogradio.engine.vocabulary import Capabilities, FrameResult, Grant, Report

VERSION = 1
MAX_MESSAGE_BYTES = 2**20
MAX_GRANTS_IN_FLIGHT = 64


class Hello(Struct, frozen=True, tag="hello"):
    version: int


class Welcome(Struct, frozen=True, tag="welcome"):
    version: int
    capabilities: Capabilities
    time_s: float


class Settle(Struct, frozen=True, tag="settle"):
    """Stop waiting for feedback."""


class Settled(Struct, frozen=True, tag="settled"):
    results: tuple[FrameResult, ...]


class Refusal(Struct, frozen=True, tag="refusal"):
    reason: str


class Ping(Struct, frozen=True, tag="ping"):
    """Needs no answer: the radio learns from the socket whether its daemon is still there."""


Request = Hello | Grant | Settle
Reply = Welcome | Report | Settled | Refusal | Ping

encode = msgspec.msgpack.Encoder().encode
decode_request = msgspec.msgpack.Decoder(Request).decode
decode_reply = msgspec.msgpack.Decoder(Reply).decode
