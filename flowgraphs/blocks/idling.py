"""Stopping the transmitter that a killed radio process has left, with no driver in the daemon."""

import contextlib
import logging
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.host.locks import claimed
from cogradio.flowgraphs.radio.launch import Launch
from cogradio.flowgraphs.radio.setup import RadioSetup

_TIMEOUT_S = 60  # a B2x0 may have its FPGA to load

log = logging.getLogger(__name__)


@contextlib.contextmanager
def noted_as_open(launch: Launch, note: Path) -> Iterator[None]:
    """The note outlives a process that is killed. It names the device, as a config may change."""
    with claimed(note, "radio"):
        try:
            note.write_bytes(launch.to_line())
            yield
        finally:
            note.unlink(missing_ok=True)


def idle_if_left_open(note: Path) -> bool:
    """False if it was, and still may be. Refuses while the radio process lives."""
    with claimed(note, "radio"):
        if not note.exists() or not note.stat().st_size:
            log.info("no device was left open")
        elif idle_in_new_process(Launch.from_line(note.read_bytes()).setup):
            log.info("the device was left open, and is now idle")
        else:
            return False
        note.unlink(missing_ok=True)
    return True


def idle_in_new_process(setup: RadioSetup) -> bool:
    """False, with a warning, if the device could not be reached."""
    with tempfile.TemporaryDirectory(prefix="cogradio-") as scratch:
        try:
            done = subprocess.run(
                [sys.executable, "-m", __name__],
                input=Launch(setup, "", "", scratch).to_line(),
                capture_output=True,
                cwd=scratch,
                timeout=_TIMEOUT_S,
                start_new_session=True,  # a second Ctrl-C must not end it
            )
        except subprocess.TimeoutExpired:
            reason = f"no answer in {_TIMEOUT_S} s"
        else:
            if not done.returncode:
                return True
            reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    log.warning(f"the radio could not be idled, and may still be sending: {reason}")
    return False


if __name__ == "__main__":
    from cogradio.flowgraphs.devices.drivers.opening import idle_device

    try:
        idle_device(Launch.from_line(sys.stdin.buffer.readline()).setup.device)
    except (InputError, RadioError) as error:
        sys.exit(str(error))
