"""A radio at the other end of a ZeroMQ socket."""

import contextlib
import math
import secrets
import time
from collections.abc import Callable
from typing import TypeVar

import msgspec
import zmq
from msgspec import structs
from zmq.utils.monitor import recv_monitor_message

from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.vocabulary import FrameResult, Grant, Report
from cogradio.flowgraphs.transport import protocol
from cogradio.flowgraphs.transport.protocol import (
    ChannelsSet,
    Heartbeat,
    Hello,
    Hush,
    Ping,
    Refusal,
    SetChannels,
    Settle,
    Settled,
    Welcome,
)

Expected = TypeVar("Expected")

_POLL_MS = 20
_SETTLING_SLOTS = 6  # that a peer's feedback may take
_RETUNING_S = 60.0  # a simulated radio may have a recording to survey
_NAME = secrets.token_hex(8)


class RadioLostError(RadioError):
    """The radio has died, hung or gone out of reach. It, or a successor, may come back."""


class RadioGoneError(RadioLostError):
    """It has closed its socket, which a radio process does after its device."""


class RefusedError(RadioError):
    """The radio answered a request from the daemon with a refusal."""


class RadioClient:
    """Sends grants to a radio in another process over ZeroMQ, and receives its reports."""

    def __init__(
        self,
        socket: zmq.Socket,
        endpoint: str,
        timeout_s: float,
        silence_s: float,
        on_wait: Callable[[], None],
    ) -> None:
        """Wait `timeout_s` for the radio to start, and later `silence_s` beyond the time that a
        slot takes. `on_wait` is called all the while, and may raise."""
        self._socket = socket
        self._endpoint = endpoint
        self._on_wait = on_wait
        socket.linger = 0
        socket.rcvtimeo = _POLL_MS
        socket.reconnect_ivl = 10
        socket.reconnect_ivl_max = 200
        socket.maxmsgsize = protocol.MAX_MESSAGE_BYTES
        self._events = socket.get_monitor_socket(
            zmq.EVENT_DISCONNECTED | zmq.EVENT_HANDSHAKE_FAILED_AUTH
        )
        self._events.linger = 0
        self._last: Grant | None = None
        self._heartbeat_s = math.inf
        self._spoke_s = 0.0
        socket.connect(endpoint)
        socket.send(protocol.encode(Hello(protocol.VERSION, _NAME)))
        welcome = self._receive(Welcome, timeout_s)
        self.capabilities = welcome.capabilities
        self.identity = welcome.identity
        self._heartbeat_s = welcome.heartbeat_s or math.inf
        self.start_s = welcome.time_s
        self._shift_s = 0.0
        self._silence_s = silence_s + 2 * self.capabilities.slot_s

    def start_from(self, time_s: float) -> None:
        """A new radio's clock begins at 0. The engine and the log go on from their own time."""
        self._shift_s = max(time_s - self.start_s, 0.0)
        self.start_s += self._shift_s

    def submit(self, grant: Grant) -> None:
        if self._shift_s:
            grant = structs.replace(grant, expires_s=grant.expires_s - self._shift_s)
        self._last = grant
        self._spoke_s = time.monotonic()
        self._socket.send(protocol.encode(grant))

    def next_report(self) -> Report:
        report = self._receive(Report, self._silence_s)
        if not self._shift_s:
            return report
        results = self._shifted(report.results)
        return structs.replace(report, time_s=report.time_s + self._shift_s, results=results)

    def settle(self) -> tuple[FrameResult, ...]:
        self._socket.send(protocol.encode(Settle()))
        timeout_s = self._silence_s + _SETTLING_SLOTS * self.capabilities.slot_s
        return self._shifted(self._receive(Settled, timeout_s).results)

    def set_channels(self, request: SetChannels) -> None:
        self._socket.send(protocol.encode(request))
        try:
            answer = self._receive(ChannelsSet, _RETUNING_S)
        except RefusedError as error:
            raise InputError(f"spectrum.channels: {error}") from None
        self.capabilities = answer.capabilities
        self.start_s = answer.time_s + self._shift_s

    def hush(self) -> None:
        self._socket.send(protocol.encode(Hush()))

    def _shifted(self, results: tuple[FrameResult, ...]) -> tuple[FrameResult, ...]:
        return tuple(structs.replace(each, time_s=each.time_s + self._shift_s) for each in results)

    def _receive(self, expected: type[Expected], timeout_s: float) -> Expected:
        # Counted in polls, so that time spent suspended is not held against the radio.
        waited_s = 0.0
        while True:
            self._send_heartbeat_if_due()
            try:
                reply = protocol.decode_reply(self._socket.recv())
            except zmq.Again:
                self._on_wait()
                self._check_connection()
                waited_s += _POLL_MS / 1000
                if waited_s > timeout_s + self._sensing_s:
                    raise RadioLostError(
                        f"no answer from the radio at {self._endpoint} in {math.floor(waited_s)} s"
                    ) from None
                continue
            except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
                raise RadioLostError(f"the radio sent a malformed message: {error}") from None
            if isinstance(reply, expected):
                return reply
            if isinstance(reply, Refusal):
                self._check_connection()  # ZeroMQ reconnects unasked, as a stranger to the radio
                raise RefusedError(f"the radio refused: {reply.reason}")
            if not isinstance(reply, Ping):
                raise RadioLostError(
                    f"the radio sent a {type(reply).__name__} in place of a {expected.__name__}"
                )

    def _send_heartbeat_if_due(self) -> None:
        """From the cycle's own thread, so that a cycle that is stuck silences its radio."""
        now_s = time.monotonic()
        if now_s - self._spoke_s > self._heartbeat_s:
            self._spoke_s = now_s
            with contextlib.suppress(zmq.Again):  # the radio has stopped reading
                self._socket.send(protocol.encode(Heartbeat()), zmq.DONTWAIT)

    @property
    def _sensing_s(self) -> float:
        grant = self._last
        samples = grant.sensing_samples * len(grant.choices) if grant else 0
        return samples and samples / self.capabilities.sample_rate

    def _check_connection(self) -> None:
        if not self._events.poll(0):
            return
        if recv_monitor_message(self._events)["event"] == zmq.EVENT_HANDSHAKE_FAILED_AUTH:
            raise InputError(
                f"the radio at {self._endpoint} does not allow this daemon's key; its own"
                " radio.curve_keys must hold this daemon.key"
            )
        if self._last is None and self._endpoint.startswith("tcp"):
            raise RadioLostError(
                f"the radio at {self._endpoint} hung up, as it does if radio.key is not its own"
            )
        raise RadioGoneError(f"the radio at {self._endpoint} has gone")
