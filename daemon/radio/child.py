"""The radio process that a daemon starts for itself."""

import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
from collections import deque

from cogradio.daemon.config.plan import Plan
from cogradio.daemon.radio.client import RadioGoneError, RadioLostError
from cogradio.engine.errors import InputError
from cogradio.flowgraphs.blocks.idling import idle_in_new_process
from cogradio.flowgraphs.host.endpoints import private_endpoint, temporary_folder
from cogradio.flowgraphs.radio.launch import Launch

_LAST_WORDS = 60  # lines; a driver may grumble for weeks
_LONGEST_LINE = 1000


def plan_launch(plan: Plan, always_publishes: bool = False) -> Launch:
    radio = plan.config.radio
    scratch = tempfile.mkdtemp(prefix="cogradio-", dir=temporary_folder())
    endpoint = radio.endpoint or private_endpoint(scratch, "control")
    publish = radio.publish or (private_endpoint(scratch, "stream") if always_publishes else "")
    return Launch(plan.setup, endpoint, publish, scratch, radio.curve_keys)


class RadioProcess:
    """A child that ends with its `with` block, or with this process."""

    def __init__(self, launch: Launch) -> None:
        self._scratch = launch.scratch
        self._setup = launch.setup
        self._child = subprocess.Popen(
            [sys.executable, "-m", "cogradio.flowgraphs.blocks.process"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            cwd=launch.scratch,  # -m would import a user's own random.py or signal.py from theirs
            start_new_session=True,  # Ctrl-C is for the daemon, which then winds the radio down
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        assert self._child.stdin
        self._lifeline = self._child.stdin
        self._words: deque[bytes] = deque(maxlen=_LAST_WORDS)
        self._reader = threading.Thread(target=self._listen, daemon=True)
        self._reader.start()
        self._lifeline.write(launch.to_line())
        self._lifeline.flush()

    def __enter__(self) -> "RadioProcess":
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        try:
            if isinstance(error, RadioLostError):
                # One that has gone is about to say why and exit. One that hangs may be sending.
                self._wait(5 if isinstance(error, RadioGoneError) else 0.5)
                self.check()
            else:
                self._lifeline.close()
                self._wait(5)
        finally:
            self._child.kill()
            self._lifeline.close()
            if self._child.wait() < 0 and self._setup.profile.traits.is_hardware:
                idle_in_new_process(self._setup)  # it had no chance to stop the transmitter
            shutil.rmtree(self._scratch, ignore_errors=True)

    def check(self) -> None:
        """Raise with the child's last words if it has ended."""
        status = self._child.poll()
        if status is None:
            return
        self._reader.join(1)
        words = b"".join(self._words).decode(errors="replace").strip()
        if status == 2:
            raise InputError(words)
        how = f"was ended by {signal.Signals(-status).name}" if status < 0 else "stopped"
        raise RadioLostError(f"the radio process {how}{words and ': '}{words}")

    def _wait(self, timeout_s: float) -> None:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._child.wait(timeout_s)

    def _listen(self) -> None:
        assert self._child.stdout
        with self._child.stdout as output:
            while line := output.readline(_LONGEST_LINE):
                self._words.append(line)
