"""Files that belong to a config, and are found from its path alone."""

import hashlib
import os
from pathlib import Path

from cogradio.flowgraphs.host.endpoints import is_private, private_folder, runtime_folder

_UNITS_FOLDER = Path("/run/cogradio")  # the daemons' RuntimeDirectory


def runtime_file(config: Path, suffix: str) -> Path:
    """In a folder that is closed to other users."""
    return private_folder() / f"{_tag(config)}.{suffix}"


def control_sockets(config: Path) -> list[Path]:
    """Those that daemons of this config have made, in this user's folder or under the units."""
    name = f"{_tag(config)}.*.ctl"
    own = runtime_folder()
    found = {*(own.glob(name) if is_private(own) else ()), *_UNITS_FOLDER.glob(f"*/{name}")}
    return sorted(found)


def lasting_file(config: Path, suffix: str) -> Path:
    home = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")  # noqa: PTH111
    return Path(home, "cogradio", f"{_tag(config)}.{suffix}")


def _tag(config: Path) -> str:
    """The file itself may be a link that an operator points at one version after another."""
    path = config.absolute().parent.resolve() / config.name
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:16]
