import json
import logging
import os
import subprocess
import sys
from pathlib import Path
from typing import Annotated

from typer import Option

from cogradio.cli.options import Force
from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.host.output_files import write_whole

_FOLDERS = {
    ".service": "etc/systemd/system",
    ".rules": "etc/udev/rules.d",
    ".conf": "etc/sysusers.d",
}
_COMMAND = "/usr/bin/env cogradio"  # as the shipped units call it
_HIDDEN = ("/home", "/root", "/run/user", "/tmp", "/var/tmp")  # by ProtectHome and PrivateTmp
_ACTIVATION = (
    ("systemd-sysusers", "cogradio.conf"),
    ("systemctl", "daemon-reload"),
    ("udevadm", "control", "--reload"),
    ("udevadm", "trigger", "--subsystem-match=usb"),
)

log = logging.getLogger(__name__)


def install(
    root: Annotated[
        Path | None, Option(metavar="DIR", help="Only write the files, under this folder.")
    ] = None,
    force: Force = False,
) -> None:
    """Install the systemd units, their user and the udev rules. Starts nothing."""
    places = (Path(sys.executable), Path(sys.executable).resolve(), Path(__file__).resolve())
    if hidden := [each for each in places if any(map(each.is_relative_to, _HIDDEN))]:
        complaint = f"the units cannot see {hidden[0]}; install cogradio elsewhere, as under /opt"
        if root is None:
            raise InputError(complaint)
        log.warning(complaint)
    _write_files(root or Path("/"), force)
    for step in () if root else _ACTIVATION:
        if subprocess.run(step).returncode:
            raise RadioError(f"the files are in place, but '{' '.join(step)}' failed")
    print("write /etc/cogradio/NAME.yaml, then: systemctl enable --now cogradio{,-radio}@NAME")


def _write_files(root: Path, force: bool) -> None:
    python = json.dumps(sys.executable.replace("%", "%%"), ensure_ascii=False)  # systemd's quoting
    texts = {
        root / _FOLDERS[file.suffix] / file.name: file.read_text("utf-8").replace(
            _COMMAND, f"{python} -m cogradio.cli"
        )
        for file in sorted((Path(__file__).parents[1] / "systemd").iterdir())
        if file.suffix in _FOLDERS
    }
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != os.fsencode(text) and not force:
            raise InputError(f"{path} exists and differs; overwrite it with --force")
    try:
        (root / "etc/cogradio").mkdir(parents=True, exist_ok=True)
        for path in texts:
            path.parent.mkdir(parents=True, exist_ok=True)
        write_whole({path: os.fsencode(text) for path, text in texts.items()})
    except PermissionError as error:
        raise InputError(f"cannot write {error.filename}; run this as root") from None
    print(*texts, sep="\n")
