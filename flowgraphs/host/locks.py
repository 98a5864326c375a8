"""Paths that only one process may use at a time."""

import contextlib
import fcntl
import os
from collections.abc import Iterator
from pathlib import Path

from cogradio.engine.errors import InputError


class InUseError(InputError):
    """Another process holds the lock on a path that only one may use at a time."""


@contextlib.contextmanager
def claimed(path: Path, rival: str) -> Iterator[None]:
    """Holds a lock beside `path`, which the kernel lets go of however the process ends."""
    lock_path = path.with_name(f".{path.name}.cogradio-lock")
    while True:
        try:
            lock = lock_path.open("a")
        except OSError as error:
            raise InputError(f"cannot write {path}: {error.strerror}") from None
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InUseError(f"{path} is in use by another {rival}") from None
            if os.fstat(lock.fileno()).st_nlink:  # else its last holder has just removed it
                try:
                    yield
                finally:
                    lock_path.unlink(missing_ok=True)
                return


@contextlib.contextmanager
def claimed_socket(path: Path, rival: str) -> Iterator[None]:
    """The same for a socket, with the place cleared before and after."""
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if path.exists() and not path.is_socket():
            raise InputError(f"{path} exists and is not a socket")
    except OSError as error:
        raise InputError(f"cannot bind {path}: {error.strerror}") from None
    with claimed(path, rival):
        path.unlink(missing_ok=True)
        try:
            yield
        finally:
            path.unlink(missing_ok=True)


@contextlib.contextmanager
def owner_only() -> Iterator[None]:
    """Files and sockets that are made meanwhile are closed to other users."""
    umask = os.umask(0o177)
    try:
        yield
    finally:
        os.umask(umask)
