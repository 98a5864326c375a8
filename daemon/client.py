"""A radio at the other end of a ZeroMQ socket."""

import time
from collections.abc import Callable
from typing import TypeVar

import msgspec
import zmq

from cogradio.engine.errors import RadioError
from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs import protocol
from cogradio.flowgraphs.protocol import Hello, Ping, Refusal, Settle, Settled, Welcome

Expected = TypeVar("Expected")

SILENCE_LIMIT_S = 15.0
_POLL_MS = 100


class RadioClient:
    def __init__(
        self, socket: zmq.Socket, endpoint: str, patience_s: float, check: Callable[[], None]
    ) -> None:
        """Wait `patience_s` for the radio to start. `check` raises if it is known to be dead."""
        self._socket, self._endpoint, self._check = socket, endpoint, check
        socket.linger, socket.rcvtimeo, socket.reconnect_ivl = 0, _POLL_MS, 10
        socket.maxmsgsize = protocol.MAX_MESSAGE_BYTES
        self._hangups = socket.get_monitor_socket(zmq.EVENT_DISCONNECTED)
        self._hangups.linger = 0
        socket.connect(endpoint)
        socket.send(protocol.encode(Hello(protocol.VERSION)))
        welcome = self._receive(Welcome, patience_s)
        self.capabilities, self.start_s = welcome.capabilities, welcome.time_s

    def submit(self, grant: Grant) -> None:
        self._socket.send(protocol.encode(grant))

    def next_report(self) -> Report:
        return self._receive(Report, SILENCE_LIMIT_S)

    def settle(self) -> tuple[FrameResult, ...]:
        self._socket.send(protocol.encode(Settle()))
        return self._receive(Settled, SILENCE_LIMIT_S).results

    def _receive(self, expected: type[Expected], patience_s: float) -> Expected:
        # Counted in polls, so that the time this process spends suspended is not held against the
        # radio.
        for _ in range(round(patience_s * 1000 / _POLL_MS)):
            try:
                reply = protocol.decode_reply(self._socket.recv())
            except zmq.Again:
                self._check()
                if self._hangups.poll(0):
                    time.sleep(0.5)  # a radio closes its sockets before it says why and exits
                    self._check()
                    raise RadioError(f"the radio at {self._endpoint} has gone") from None
                continue
            except msgspec.DecodeError as error:
                raise RadioError(f"the radio sent a malformed message: {error}") from None
            if isinstance(reply, expected):
                return reply
            if isinstance(reply, Refusal):
                raise RadioError(f"the radio refused: {reply.reason}")
            if not isinstance(reply, Ping):
                raise RadioError(
                    f"the radio sent a {type(reply).__name__} in place of a {expected.__name__}"
                )
        raise RadioError(f"no answer from the radio at {self._endpoint} in {patience_s:g} s")
