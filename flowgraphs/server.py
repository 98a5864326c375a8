"""The radio's end of the protocol: one daemon at a time."""

import os
from collections import deque
from collections.abc import Callable
from typing import Any

import msgspec
import zmq

from cogradio.engine.vocabulary import Grant, Report
from cogradio.flowgraphs import protocol
from cogradio.flowgraphs.peer.station import PeerStation
from cogradio.flowgraphs.protocol import Hello, Ping, Refusal, Reply, Settled, Welcome
from cogradio.flowgraphs.publisher import Publisher
from cogradio.flowgraphs.settings import RadioSetup
from cogradio.flowgraphs.station import Station

_POLL_MS = 100
# pyzmq's multipart calls and enum flags would add a tenth to the round trip.
_MORE_FOLLOWS, _READABLE = int(zmq.SNDMORE | zmq.DONTWAIT), int(zmq.POLLIN)


class Server:
    def __init__(self, setup: RadioSetup, control: zmq.Socket, stream: zmq.Socket) -> None:
        kind = PeerStation if setup.profile.has_peer else Station
        self.station: Station | PeerStation = kind(setup, self._queue_report)
        self._control, self._publisher = control, Publisher(stream, self.station.capabilities)
        self._reports: deque[Report] = deque()
        self._report_ready = os.eventfd(0, os.EFD_NONBLOCK)
        self._sources: list[Any] = [(self._report_ready, _READABLE), (control, _READABLE)]
        self._daemon: bytes | None = None
        self._in_flight = 0
        self._when_idle: Callable[[], object] | None = None

    def step(self) -> None:
        """Run the slots that can be run, then wait a moment for a message or a report."""
        while self._reports or self.station.step():
            if self._reports:
                self._pass_on(self._reports.popleft())
        if self._when_idle and not self._in_flight:
            finish, self._when_idle = self._when_idle, None
            finish()
        for source, _ in zmq.zmq_poll(self._sources, _POLL_MS):
            if source is self._control:
                self._answer(*self._receive())
            else:
                os.eventfd_read(self._report_ready)

    def _queue_report(self, report: Report) -> None:
        """Called on whichever thread ends a slot."""
        self._reports.append(report)
        os.eventfd_write(self._report_ready, 1)

    def _receive(self) -> tuple[bytes, bytes]:
        """The sender, and its message's last frame."""
        sender, frame = self._control.recv(), self._control.recv(copy=False)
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
        else:
            self._when_idle = lambda: self._send(sender, self._settle())
        if objection:
            self._send(sender, Refusal(objection))

    def _greet(self, sender: bytes, hello: Hello) -> str | None:
        if hello.version != protocol.VERSION:
            return f"this radio speaks protocol {protocol.VERSION}, not {hello.version}"
        if self._daemon != sender and self._send(self._daemon, Ping()):
            return "another daemon is using this radio"

        def welcome() -> None:
            self._settle()  # whatever the last daemon left behind is not the new one's
            self._daemon = sender
            self.station.resume()
            self._send(
                sender, Welcome(protocol.VERSION, self.station.capabilities, self.station.time_s)
            )

        self._daemon, self._when_idle = None, welcome
        return None

    def _accept(self, grant: Grant) -> str | None:
        if self._in_flight >= protocol.MAX_GRANTS_IN_FLIGHT:
            return f"more than {protocol.MAX_GRANTS_IN_FLIGHT} grants are in flight"
        if objection := grant.objection(self.station.capabilities):
            return f"grant {grant.slot}: {objection}"
        self._in_flight += 1
        self.station.submit(grant)
        return None

    def _settle(self) -> Settled:
        results = self.station.settle()
        self._publisher.publish_results(results)
        return Settled(results)

    def _pass_on(self, report: Report) -> None:
        self._in_flight -= 1
        self._send(self._daemon, report)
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
