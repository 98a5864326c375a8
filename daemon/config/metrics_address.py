"""The value of `daemon.metrics`."""

import re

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
