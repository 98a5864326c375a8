"""CURVE for the radio's TCP sockets, from a folder of ZeroMQ certificates.

NAME.key is public, and NAME.key_secret is not. The radio lets in the holder of each public key in
its folder: `daemon*.key` to command and to listen, and `listener*.key` only to listen.
"""

import contextlib
import os
import stat
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import zmq
from zmq.auth import certs
from zmq.utils import z85

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.host.locks import claimed
from cogradio.flowgraphs.host.output_files import write_whole

ROLES = {"control": ("daemon",), "stream": ("daemon", "listener")}
_KEY_CHARACTERS = 40
_HEARTBEAT_MS = 1000  # TCP alone takes many minutes to miss a host that has lost its power


def create_pairs(folder: Path, names: list[str]) -> list[Path]:
    """All of the files or none, and never over an old one."""
    files = [folder / f"{name}.{kind}" for name in names for kind in ("key", "key_secret")]
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with claimed(files[0], "command"), tempfile.TemporaryDirectory(dir=folder) as scratch:
            for file in filter(os.path.lexists, files):
                raise InputError(f"{file} exists; remove it first, if it is to be replaced")
            for name in names:
                certs.create_certificates(scratch, name)
            write_whole({file: Path(scratch, file.name).read_bytes() for file in files}, 0o600)
    except OSError as error:
        raise InputError(f"cannot write keys in {folder}: {error.strerror}") from None
    return files


def secure_daemon(socket: zmq.Socket, folder: Path) -> None:
    socket.curve_serverkey, _ = _read(folder / "radio.key")
    _identify(socket, folder / "daemon.key_secret")
    _keep_alive(socket)


@contextlib.contextmanager
def guarded(context: zmq.Context, folder: Path, sockets: dict[str, zmq.Socket]) -> Iterator[None]:
    """Bind `sockets` (named as in ROLES) inside this. They close before the guard leaves, since
    ZeroMQ would let any key in without one."""
    from zmq.auth.thread import ThreadAuthenticator

    for domain, socket in sockets.items():
        _identify(socket, folder / "radio.key_secret")
        socket.curve_server, socket.zap_domain = True, domain.encode()
    if "control" in sockets:  # not the stream, where a slow listener would be cut off
        _keep_alive(sockets["control"])
    guard = ThreadAuthenticator(context)
    guard.start()
    try:
        for domain in sockets:
            guard.configure_curve_callback(domain, _GuestList(folder, ROLES[domain]))
        yield
    finally:
        for socket in sockets.values():
            socket.close(linger=0)
        guard.stop()


class _GuestList(NamedTuple):
    """Read for each connection, so that a key can be added or withdrawn without a restart."""

    folder: Path
    roles: tuple[str, ...]

    def callback(self, _domain: str, key: bytes) -> bool:
        for file in (file for role in self.roles for file in self.folder.glob(f"{role}*.key")):
            with contextlib.suppress(InputError):
                if _read(file)[0] == key:
                    return True
        return False


def _identify(socket: zmq.Socket, file: Path) -> None:
    public, secret = _read(file)
    if secret is None:
        raise InputError(f"radio.curve_keys: {file} holds no secret key")
    if file.stat().st_mode & (stat.S_IRWXO | stat.S_IWGRP):
        raise InputError(f"radio.curve_keys: {file} is open to others; run: chmod 600 {file}")
    socket.curve_publickey = public
    socket.curve_secretkey = secret


def _keep_alive(socket: zmq.Socket) -> None:
    socket.heartbeat_ivl = _HEARTBEAT_MS
    socket.heartbeat_timeout = 3 * _HEARTBEAT_MS


def _read(file: Path) -> tuple[bytes, bytes | None]:
    """No message quotes the file's contents."""
    try:
        public, secret = certs.load_certificate(file)
    except OSError as error:
        raise InputError(
            f"radio.curve_keys: cannot read {file}: {error.strerror or 'there is no such file'}"
        ) from None
    except (ValueError, IndexError):
        public = b""
        secret = None
    for key in (public, secret or public):
        if len(key) != _KEY_CHARACTERS or not set(key) <= set(z85.Z85CHARS):
            raise InputError(f"radio.curve_keys: {file} is not a ZeroMQ certificate")
    return public, secret
