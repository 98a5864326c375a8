"""The HTTP server that Prometheus scrapes."""

import contextlib
import errno
from collections.abc import Iterator
from typing import Any

from cogradio.daemon.config.metrics_address import parse_address
from cogradio.engine.errors import InputError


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
