"""The two sockets that a radio binds."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

import zmq

from cogradio.flowgraphs.host.endpoints import bound, is_tcp
from cogradio.flowgraphs.transport import protocol, publisher
from cogradio.flowgraphs.transport.zmq_auth import guarded


@contextlib.contextmanager
def radio_sockets(
    endpoint: str, publish: str | None, curve_keys: Path | None
) -> Iterator[tuple[zmq.Socket, zmq.Socket]]:
    """The control socket and the stream. Without `publish`, the stream goes nowhere."""
    with contextlib.ExitStack() as stack:
        context = stack.enter_context(zmq.Context())
        control = stack.enter_context(context.socket(zmq.ROUTER))
        control.router_mandatory = 1
        control.linger = 0
        stream = stack.enter_context(context.socket(zmq.PUB))
        stream.sndhwm = publisher.BACKLOG
        stream.linger = 1000
        control.maxmsgsize = stream.maxmsgsize = protocol.MAX_MESSAGE_BYTES
        sockets = {"control": (control, endpoint)}
        if publish:
            sockets["stream"] = stream, publish
        if exposed := {name: each for name, (each, at) in sockets.items() if is_tcp(at)}:
            assert curve_keys
            stack.enter_context(guarded(context, curve_keys, exposed))
        for socket, address in sockets.values():
            stack.enter_context(bound(socket, address))
        yield control, stream
