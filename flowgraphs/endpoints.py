"""ZeroMQ addresses, which are ipc sockets that only their owner can open."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

import zmq

from cogradio.engine.errors import InputError
from cogradio.hw_profiles.validation import from_folder

_SCHEME = "ipc://"


def resolve_endpoint(address: str, folder: Path, key: str) -> str:
    """The address with its path made absolute."""
    if not address.startswith(_SCHEME) or address[len(_SCHEME) :][:1] in ("", "@", "*"):
        raise InputError(
            f"{key}: expected ipc://PATH, not {address!r}; other sockets would be open to anyone"
        )
    path = os.path.normpath(from_folder(folder, address.removeprefix(_SCHEME)))
    if len(os.fsencode(path)) > zmq.IPC_PATH_MAX_LEN:
        raise InputError(
            f"{key}: {path} is longer than a socket's {zmq.IPC_PATH_MAX_LEN} characters"
        )
    return _SCHEME + path


def private_endpoint(folder: str, name: str) -> str:
    return f"{_SCHEME}{folder}/{name}"


@contextlib.contextmanager
def bound(socket: zmq.Socket, address: str) -> Iterator[None]:
    """Bind, unless the path is taken: ZeroMQ alone would delete whatever is there."""
    path = Path(address.removeprefix(_SCHEME))
    lock_path = path.with_name(path.name + ".lock")
    if path.exists() and not path.is_socket():
        raise InputError(f"{address}: that file exists and is not a socket")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        lock = lock_path.open("a")
    except OSError as error:
        raise InputError(f"cannot bind {address}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(f"{address} is in use by another radio") from None
        umask = os.umask(0o177)
        try:
            socket.bind(address)
        finally:
            os.umask(umask)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            lock_path.unlink(missing_ok=True)
