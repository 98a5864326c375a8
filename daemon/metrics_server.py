"""The HTTP server that Prometheus scrapes."""

import contextlib
import errno
import re
from collections.abc import Iterator
from typing import Any

from cogradio.engine.errors import InputError

_ADDRESS = re.compile(r"(?:(?:\[([\da-f:.]+)\]|([\w.-]*)):)?(\d{1,5})", re.IGNORECASE)


def parse_address(written: str) -> tuple[str, int]:
    """PORT or HOST:PORT. Only this machine can connect, unless a host says otherwise.

    >>> parse_address("9464"), parse_address("[::1]:9464")
    (('127.0.0.1', 9464), ('::1', 9464))
    """
    match = _ADDRESS.fullmatch(written.strip())
    if not match or int(match[3]) >= 2**16:
        raise InputError(f"daemon.metrics: expected a port or HOST:PORT, not {written!r}")
    return match[1] or match[2] or "127.0.0.1", int(match[3])


@contextlib.contextmanager
def serve_metrics(metrics: Any, address: str) -> Iterator[int]:
    """Serve a `Metrics`, and this process's memory and CPU time. Yields the port.

    An address that is in use, or not this machine's, raises `InputError`.
    """
    from prometheus_client import CollectorRegistry, ProcessCollector, start_http_server

    host, port = parse_address(address)
    registry = CollectorRegistry()
    registry.register(metrics)
    ProcessCollector(registry=registry)
    try:
        server, _ = start_http_server(port, host, registry)
    except OSError as error:
        cause = "another program uses that port" if error.errno == errno.EADDRINUSE else None
        raise InputError(
            f"daemon.metrics: cannot listen on {host}:{port}: {cause or error.strerror}"
        ) from None
    with server:
        try:
            yield server.server_port
        finally:
            server.shutdown()
