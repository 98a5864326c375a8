"""Files that belong to a config, and are found from its path alone."""

import hashlib
import os
import stat
import tempfile
from pathlib import Path

from cogradio.engine.errors import InputError

_UNITS_FOLDER = Path("/run/cogradio")  # the daemons' RuntimeDirectory


def runtime_file(config: Path, suffix: str) -> Path:
    """In a folder that is closed to other users."""
    folder = _runtime_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot make {folder}: {error.strerror}") from None
    if not _is_private(folder):
        raise InputError(f"{folder} is open to other users; name another in COGRADIO_RUNTIME_DIR")
    return folder / f"{_tag(config)}.{suffix}"


def control_sockets(config: Path) -> list[Path]:
    """Those that daemons of this config have made, in this user's folder or under the units."""
    name, own = f"{_tag(config)}.*.ctl", _runtime_folder()
    found = {*(own.glob(name) if _is_private(own) else ()), *_UNITS_FOLDER.glob(f"*/{name}")}
    return sorted(found)


def lasting_file(config: Path, suffix: str) -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(home, "cogradio", f"{_tag(config)}.{suffix}")


def _runtime_folder() -> Path:
    # Not XDG_RUNTIME_DIR, which cron lacks and a logout removes.
    default = Path(tempfile.gettempdir(), f"cogradio.{os.geteuid()}")
    return Path(os.environ.get("COGRADIO_RUNTIME_DIR") or default)


def _is_private(folder: Path) -> bool:
    if not os.path.lexists(folder):
        return False
    status = folder.lstat()
    is_shared = status.st_uid != os.geteuid() or status.st_mode & (stat.S_IWGRP | stat.S_IWOTH)
    return stat.S_ISDIR(status.st_mode) and not is_shared


def _tag(config: Path) -> str:
    """The file itself may be a link that an operator points at one version after another."""
    path = config.absolute().parent.resolve() / config.name
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
