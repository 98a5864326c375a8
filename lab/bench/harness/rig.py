"""A radio and a daemon as two processes, with this one in systemd's place."""

import contextlib
import os
import select
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from cogradio.daemon.control.ipc import ask
from cogradio.engine.errors import RadioError

CONFIG = """\
radio:
  profile: loopback
  sample_rate: 1 MHz
  realtime: true
  endpoint: ipc://radio
  publish: ipc://stream
daemon:
  control: ipc://control
  state: learned.state
  log: link.jsonl
  log_cap_mb: 1
"""
_START_S = 900.0  # the kernels may have to be compiled
_HUNG_S = 30.0


class Unit:
    """Starts, awaits and kills one cogradio process, as systemd would for a service."""

    def __init__(self, command: str, config: Path) -> None:
        self._command = command
        self._config = config
        self._address = config.with_name(f"{command}.notify")
        self.notices = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
        self.notices.bind(str(self._address))
        self.journal = config.with_name(f"{command}.journal")

    def start(self) -> None:
        folder = str(self._config.parent)
        places = dict.fromkeys(("COGRADIO_RUNTIME_DIR", "XDG_STATE_HOME", "TMPDIR"), folder)
        while select.select([self.notices], [], [], 0)[0]:
            self.notices.recv(1024)
        with self.journal.open("ab") as journal:
            self.process = subprocess.Popen(
                [sys.executable, "-m", f"{__package__}.shaky_host", self._command, self._config],
                stdout=subprocess.DEVNULL,
                stderr=journal,
                cwd=folder,
                env=os.environ | places | {"NOTIFY_SOCKET": str(self._address)},
            )

    def await_ready(self) -> None:
        def is_ready() -> bool:
            if self.process.poll() is not None:
                raise RadioError(f"'{self._command}' has ended: {self.journal.read_text()[-500:]}")
            has_notice = select.select([self.notices], [], [], 0)[0]
            return bool(has_notice) and b"READY=1" in self.notices.recv(1024)

        wait_until(is_ready, f"the start of '{self._command}'", _START_S)

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()


class Rig:
    """Sets up a radio and a daemon as separate processes, and queries the running link."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = folder / "link.yaml"
        self.config.write_text(CONFIG)
        self.radio = Unit("radio", self.config)
        self.daemon = Unit("run", self.config)

    def ask(self, command: str, *arguments: str) -> Any:
        return ask(self.folder / "control", command, arguments, _HUNG_S)

    def await_link(self) -> float:
        """The seconds until a slot that is yet to come has had a frame acknowledged."""
        began = time.monotonic()
        past = max((report["slot"] for report in self.ask("recent")["reports"]), default=-1)

        def has_carried() -> bool:
            reports = self.ask("recent", str(past))["reports"]
            return any(r["outcome"] == "ack" for report in reports for r in report["results"])

        wait_until(has_carried, "the link")
        return time.monotonic() - began


@contextlib.contextmanager
def running_rig() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="cogradio-") as folder, contextlib.ExitStack() as stack:
        rig = Rig(Path(folder))
        for unit in (rig.daemon, rig.radio):
            stack.enter_context(unit.notices)
            unit.start()
            stack.callback(unit.kill)
        for unit in (rig.daemon, rig.radio):
            unit.await_ready()
        rig.await_link()
        yield rig


def wait_until(condition: Callable[[], object], what: str, timeout_s: float = _HUNG_S) -> None:
    deadline = time.monotonic() + timeout_s
    while not condition():
        if time.monotonic() > deadline:
            raise RadioError(f"waited {timeout_s:g} s in vain for {what}")
        time.sleep(0.01)
