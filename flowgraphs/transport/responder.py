"""The radio's end of the protocol: one daemon at a time."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable
from typing import Generic, Protocol, TypeVar

import msgspec
import zmq

from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import Capabilities, FrameResult, Grant, Report
from cogradio.flowgraphs.mac.deadline import HEARTBEAT_S
from cogradio.flowgraphs.transport import protocol
from cogradio.flowgraphs.transport.protocol import (
    ChannelsSet,
    Heartbeat,
    Hello,
    Hush,
    Ping,
    Refusal,
    Reply,
    SetChannels,
    Settled,
    Welcome,
)
from cogradio.flowgraphs.transport.publisher import Publisher

_WAIT_MS = 100
_WAKER = b"waker"
# pyzmq's multipart calls and enum flags would add a tenth to the round trip.
_MORE_FOLLOWS = int(zmq.SNDMORE | zmq.DONTWAIT)
_EVENTS = int(zmq.EVENTS)
_READABLE = int(zmq.POLLIN)


class GrantHandler(Protocol):
    """Whatever carries out grants, and reports on each."""

    @property
    def capabilities(self) -> Capabilities: ...

    @property
    def time_s(self) -> float: ...

    def resume(self) -> None:
        """A new session begins."""

    def submit(self, grant: Grant) -> None: ...

    def heartbeat(self) -> None:
        """The daemon is still there, as each grant also shows."""

    def step(self) -> bool:
        """Do some of the work that is due; False if there was none."""

    def hush(self) -> None: ...

    def settle(self) -> tuple[FrameResult, ...]: ...

    def close(self) -> None: ...


Served = TypeVar("Served", bound=GrantHandler)


class Responder(Generic[Served]):
    """Passes one daemon's requests to a station, and sends the station's reports back."""

    def __init__(
        self,
        make_station: Callable[[Callable[[Report], None]], Served],
        identity: dict[str, str],
        control: zmq.Socket,
        stream: zmq.Socket,
    ) -> None:
        """`make_station` is handed the function that takes the station's reports."""
        self.station = make_station(self._queue_report)
        self._identity = identity
        self._control = control
        self._publisher = Publisher(stream, self.station.capabilities)
        self._is_realtime = self.station.capabilities.realtime
        self._reports: deque[Report] = deque()
        # Other threads wake this one through the same socket: polling two sources would add a
        # tenth to the round trip.
        control.rcvtimeo = _WAIT_MS
        control.bind(inside := f"inproc://responder-{id(self)}")
        self._waker = control.context.socket(zmq.DEALER)
        self._waking = threading.Lock()
        self._waker.routing_id = _WAKER
        self._waker.linger = 0
        self._waker.connect(inside)
        self._daemon: bytes | None = None
        self._greeted: tuple[bytes | None, str] = None, ""  # the daemon, or the one that will be
        self._in_flight = self._thread = 0
        self._when_idle: Callable[[], object] | None = None

    def step(self) -> None:
        """Run the slots that can be run, then wait a moment for a message or a report."""
        self._thread = threading.get_ident()
        while self._reports or self.station.step():
            if self._reports:
                self._pass_on(self._reports.popleft())
                self._answer_waiting()
        if self._when_idle and not self._in_flight:
            finish = self._when_idle
            self._when_idle = None
            finish()
        if self._reports:
            return
        try:
            sender, message = self._receive()
        except zmq.Again:
            return
        if sender != _WAKER:
            self._answer(sender, message)
            self._answer_waiting()

    def close(self) -> None:
        self.station.close()
        with self._waking:
            self._waker.close()

    def _retune(self, request: SetChannels) -> None:
        """Raises `InputError` if the radio may not go there."""
        if request.channels_hz not in ((), self.station.capabilities.channels_hz):
            raise InputError("this radio cannot change its channel")

    def _queue_report(self, report: Report) -> None:
        """Called on whichever thread ends a slot. Any but `step`'s own has to wake that."""
        self._reports.append(report)
        if threading.get_ident() != self._thread:
            with self._waking, contextlib.suppress(zmq.ZMQError):  # it is awake, or has ended
                self._waker.send(b"", zmq.DONTWAIT)

    def _answer_waiting(self) -> None:
        """In real time, a message that was left in the socket would later pass for a fresh one."""
        while self._is_realtime and int(self._control.getsockopt(_EVENTS)) & _READABLE:
            sender, message = self._receive()
            if sender != _WAKER:
                self._answer(sender, message)

    def _receive(self) -> tuple[bytes, bytes]:
        """The sender, and its message's last frame."""
        sender = self._control.recv()
        frame = self._control.recv(copy=False)
        while frame.more:
            frame = self._control.recv(copy=False)
        return sender, frame.bytes

    def _answer(self, sender: bytes, message: bytes) -> None:
        try:
            request = protocol.decode_request(message)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
            self._send(sender, Refusal(f"malformed message: {error}"))
            return
        objection = None
        if isinstance(request, Hello):
            objection = self._greet(sender, request)
        elif sender != self._daemon:
            objection = "say hello first"
        elif isinstance(request, Grant):
            objection = self._accept(request)
        elif isinstance(request, SetChannels):
            objection = self._set_channels(sender, request)
        elif isinstance(request, Heartbeat):
            self.station.heartbeat()
        elif isinstance(request, Hush):
            self.station.hush()
        else:
            self._when_idle = lambda: self._send(sender, self._settle())
        if objection:
            self._send(sender, Refusal(objection))

    def _greet(self, sender: bytes, hello: Hello) -> str | None:
        if hello.version != protocol.VERSION:
            return f"this radio speaks protocol {protocol.VERSION}, not {hello.version}"
        former, name = self._greeted
        is_same = former == sender or (name and name == hello.daemon)
        if not is_same and self._send(former, Ping()):
            return "another daemon is using this radio"
        self._greeted = sender, hello.daemon

        def welcome() -> None:
            self._settle()  # whatever the last daemon left behind is not the new one's
            self._daemon = sender
            self.station.resume()
            radio = self.station.capabilities, self.station.time_s, self._identity
            self._send(sender, Welcome(protocol.VERSION, *radio, HEARTBEAT_S))

        self._daemon = None
        self._when_idle = welcome
        return None

    def _accept(self, grant: Grant) -> str | None:
        if self._in_flight >= protocol.MAX_GRANTS_IN_FLIGHT:
            return f"more than {protocol.MAX_GRANTS_IN_FLIGHT} grants are in flight"
        if objection := grant.objection(self.station.capabilities):
            return f"grant {grant.slot}: {objection}"
        self._in_flight += 1
        self.station.submit(grant)
        return None

    def _set_channels(self, sender: bytes, request: SetChannels) -> str | None:
        if self._in_flight:
            return "the channels cannot change with grants in flight"
        self._settle()  # no frame may be reported by a number that has changed
        try:
            self._retune(request)
        except InputError as error:
            return str(error)
        self._publisher.capabilities = self.station.capabilities
        self._send(sender, ChannelsSet(self.station.capabilities, self.station.time_s))
        return None

    def _settle(self) -> Settled:
        results = self.station.settle()
        self._publisher.publish_results(results)
        return Settled(results)

    def _pass_on(self, report: Report) -> None:
        self._in_flight -= 1
        if self._daemon and not self._send(self._daemon, report):
            self._daemon = None  # its grants that are yet to be read are refused
            self.station.hush()
        self._publisher.publish_report(report)

    def _send(self, receiver: bytes | None, reply: Reply) -> bool:
        """False if the receiver has gone, or has stopped reading."""
        if receiver is None:
            return False
        try:
            self._control.send(receiver, _MORE_FOLLOWS)
            self._control.send(protocol.encode(reply))
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EHOSTUNREACH, zmq.EAGAIN):
                raise
            return False
        return True
