"""The radio's end of the protocol: one daemon at a time."""

import os
import queue

import msgspec
import zmq

from cogradio.engine.vocabulary import Grant, Report
from cogradio.flowgraphs import protocol
from cogradio.flowgraphs.protocol import Hello, Ping, Refusal, Reply, Settle, Settled, Welcome
from cogradio.flowgraphs.publisher import Publisher
from cogradio.flowgraphs.station import Station


class Inbox:
    """Carries reports and failures from the flowgraph's threads to the one that owns the sockets."""

    def __init__(self) -> None:
        self._items: queue.SimpleQueue[Report | BaseException] = queue.SimpleQueue()
        self.ready = os.eventfd(0, os.EFD_SEMAPHORE)

    def put(self, item: Report | BaseException) -> None:
        self._items.put(item)
        os.eventfd_write(self.ready, 1)

    def take(self) -> Report:
        os.eventfd_read(self.ready)
        item = self._items.get()
        if isinstance(item, BaseException):
            raise item
        return item


class Server:
    def __init__(self, station: Station, inbox: Inbox, control: zmq.Socket, publisher: Publisher) -> None:
        self._station, self._inbox, self._control, self._publisher = station, inbox, control, publisher
        self._daemon: bytes | None = None
        self._in_flight = 0

    def serve(self) -> None:
        """Run until interrupted."""
        sources = [(self._inbox.ready, zmq.POLLIN), (self._control, zmq.POLLIN)]
        while True:
            # With a time limit, since a signal that another thread catches does not end the wait.
            for source, _ in zmq.zmq_poll(sources, 200):
                if source is self._control:
                    sender, *frames = self._control.recv_multipart()
                    self._answer(sender, frames[-1])
                else:
                    self._pass_on_report()

    def _answer(self, sender: bytes, message: bytes) -> None:
        try:
            request = protocol.decode_request(message)
        except msgspec.DecodeError as error:
            self._send(sender, Refusal(f"malformed message: {error}"))
            return
        objection = None
        if isinstance(request, Hello):
            objection = self._greet(sender, request)
        elif sender != self._daemon:
            objection = "say hello first"
        elif isinstance(request, Grant):
            objection = self._accept(request)
        elif isinstance(request, Settle):
            self._send(sender, self._settle())
        if objection:
            self._send(sender, Refusal(objection))

    def _greet(self, sender: bytes, hello: Hello) -> str | None:
        if hello.version != protocol.VERSION:
            return f"this radio speaks protocol {protocol.VERSION}, not {hello.version}"
        if self._daemon != sender and self._send(self._daemon, Ping()):
            return "another daemon is using this radio"
        self._daemon = None
        self._settle()  # whatever the last daemon left behind is not the new one's
        self._daemon = sender
        self._station.clock.resume()
        self._send(sender, Welcome(protocol.VERSION, self._station.capabilities, self._station.time_s))
        return None

    def _accept(self, grant: Grant) -> str | None:
        if self._in_flight >= protocol.MAX_GRANTS_IN_FLIGHT:
            return f"more than {protocol.MAX_GRANTS_IN_FLIGHT} grants are in flight"
        if objection := self._station.objection_to(grant):
            return f"grant {grant.slot}: {objection}"
        self._in_flight += 1
        self._station.submit(grant)
        return None

    def _settle(self) -> Settled:
        while self._in_flight:
            self._pass_on_report()
        results = self._station.settle()
        self._publisher.publish_results(results)
        return Settled(results)

    def _pass_on_report(self) -> None:
        report = self._inbox.take()
        self._in_flight -= 1
        self._send(self._daemon, report)
        self._publisher.publish_report(report)

    def _send(self, receiver: bytes | None, reply: Reply) -> bool:
        """False if the receiver has gone, or has stopped reading."""
        if receiver is None:
            return False
        try:
            self._control.send_multipart((receiver, protocol.encode(reply)), zmq.DONTWAIT)
        except zmq.ZMQError as error:
            if error.errno not in (zmq.EHOSTUNREACH, zmq.EAGAIN):
                raise
            return False
        return True
