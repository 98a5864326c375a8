"""ZeroMQ addresses: ipc sockets that only their owner can open, and TCP under CURVE."""

import contextlib
import os
import re
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from socket import gethostbyname

import zmq

from cogradio.engine.errors import InputError, RadioError, printable
from cogradio.engine.validation import from_folder
from cogradio.flowgraphs.host.locks import claimed_socket, owner_only

_SCHEME = "ipc://"
_LONGEST_SOCKET_NAME = len("/cogradio.4294967295/0123456789abcdef.999.ctl")
_TCP = re.compile(r"tcp://(\w[\w.-]*):(\d{1,5})", re.ASCII)


def is_tcp(address: str) -> bool:
    return address.lower().startswith("tcp://")


def resolve_endpoint(address: str, folder: Path, key: str) -> str:
    """An ipc address, with its path made absolute."""
    if not address.startswith(_SCHEME) or address[len(_SCHEME) :][:1] in ("", "@", "*"):
        raise InputError(
            f"{key}: expected ipc://PATH, not {address!r}; other sockets would be open to anyone"
        )
    path = os.path.normpath(from_folder(folder, address.removeprefix(_SCHEME)))
    if len(os.fsencode(path)) > zmq.IPC_PATH_MAX_LEN:
        raise InputError(
            f"{key}: {path} is longer than a socket's {zmq.IPC_PATH_MAX_LEN} characters"
        )
    if printable(path) != path:
        raise InputError(f"{key}: {path} is not UTF-8, as the path of a socket must be")
    return _SCHEME + path


def resolve_radio_endpoint(address: str, folder: Path, key: str, curve_keys: Path | None) -> str:
    """The same, or a TCP address if there are keys to guard it."""
    if not is_tcp(address):
        return resolve_endpoint(address, folder, key)
    if curve_keys is None:
        raise InputError(
            f"{key}: {address} would be open to anyone; use ipc://PATH, or make keys with"
            " 'cogradio keys curve FOLDER' and set radio.curve_keys"
        )
    if not curve_keys.is_dir():
        raise InputError(f"radio.curve_keys: there is no folder {curve_keys}")
    match = _TCP.fullmatch(address.lower())
    if not (match and 0 < int(match[2]) < 2**16):
        raise InputError(f"{key}: expected tcp://HOST:PORT, with the radio's host, not {address!r}")
    return match[0]


def private_endpoint(folder: str, name: str) -> str:
    return f"{_SCHEME}{folder}/{name}"


def bridge_endpoint() -> str:
    """Where a flowgraph's bridge and its daemon meet, if neither names a place."""
    return private_endpoint(str(private_folder().absolute()), "bridge")


def temporary_folder() -> str:
    """$TMPDIR, unless ZeroMQ could not name a socket in it."""
    folder = tempfile.gettempdir()
    is_short = len(os.fsencode(folder)) + _LONGEST_SOCKET_NAME <= zmq.IPC_PATH_MAX_LEN
    return folder if is_short and printable(folder) == folder else "/tmp"


def runtime_folder() -> Path:
    # Not XDG_RUNTIME_DIR, which cron lacks and a logout removes.
    default = Path(temporary_folder(), f"cogradio.{os.geteuid()}")
    return Path(os.environ.get("COGRADIO_RUNTIME_DIR") or default)


def private_folder() -> Path:
    """The runtime folder, made if need be, and closed to other users."""
    folder = runtime_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from None
    if not is_private(folder):
        raise InputError(f"{folder} is open to other users; name another in COGRADIO_RUNTIME_DIR")
    return folder


def is_private(folder: Path) -> bool:
    if not os.path.lexists(folder):
        return False
    status = folder.lstat()
    is_shared = status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and not is_shared


@contextlib.contextmanager
def bound(socket: zmq.Socket, address: str) -> Iterator[None]:
    """Bind, unless the path is taken: ZeroMQ alone would delete whatever is there."""
    if is_tcp(address):
        _bind_tcp(socket, address)
        yield
        return
    with claimed_socket(Path(address.removeprefix(_SCHEME)), "radio"):
        with owner_only():
            socket.bind(address)
        yield


def _bind_tcp(socket: zmq.Socket, address: str) -> None:
    host, _, port = address.removeprefix("tcp://").rpartition(":")
    try:
        socket.bind(f"tcp://{gethostbyname(host)}:{port}")  # ZeroMQ binds to no host names
    except (OSError, zmq.ZMQError) as error:
        # Not bad input, which would end a service for good: the network may be yet to come up.
        raise RadioError(f"cannot bind {address}: {error.strerror}") from None
