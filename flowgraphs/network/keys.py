"""The key that two nodes share: a file of 64 hexadecimal digits, closed to other users."""

import os
import secrets
import stat
from pathlib import Path

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.host.locks import claimed
from cogradio.flowgraphs.host.output_files import write_whole

KEY_OCTETS = 32
_MAX_FILE_OCTETS = 4096


def create_key(path: Path) -> None:
    """Write a new key with mode 600, and never over an old file."""
    with claimed(path, "command"):
        if os.path.lexists(path):
            raise InputError(f"{path} exists; remove it first, if it is to be replaced")
        write_whole({path: f"{secrets.token_hex(KEY_OCTETS)}\n".encode()}, 0o600)


def read_key(path: Path) -> bytes:
    """No message quotes the file's contents."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode) or status.st_size > _MAX_FILE_OCTETS:
            raise InputError(f"payloads.key_file: {path} is not a key file")
        if status.st_mode & (stat.S_IRWXO | stat.S_IWGRP):
            raise InputError(f"payloads.key_file: {path} is open to others; run: chmod 600 {path}")
        text = path.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise InputError(f"payloads.key_file: cannot read {path}: {error.strerror}") from None
    try:
        key = bytes.fromhex(text)
    except ValueError:
        key = b""
    if len(key) != KEY_OCTETS:
        raise InputError(
            f"payloads.key_file: {path} must hold {2 * KEY_OCTETS} hexadecimal digits and nothing"
            " else, in ASCII or UTF-8"
        )
    return key
