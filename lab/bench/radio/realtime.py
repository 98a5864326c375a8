"""The highest sample rate at which `cogradio run` keeps up with the wall clock, and its memory.

The loop is both nodes, the air between them and the default policy, on a 2×2 Rayleigh channel.
"""

import contextlib
import json
import logging
import re
import subprocess
import tempfile
import time
from pathlib import Path

from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.mac.lockstep.device import TURN_SAMPLES
from cogradio.lab.bench.harness.command import COMMAND
from cogradio.lab.bench.harness.result import Row

_REQUIRED_RATE = 1e6
_MOST_FAULTS, _MOST_AIR_LOST = 0.001, 0.01  # one fault can stand for many slots' worth of air
_MOST_MEGABYTES = 500.0
_TRIAL_S = 5.0
_PROOF_S = 60.0

log = logging.getLogger(__name__)


def measure() -> list[Row]:
    peaks: list[float] = []
    multiple = 1
    while _holds((multiple + 1) * _REQUIRED_RATE, _TRIAL_S, peaks):
        multiple += 1
    while multiple and not _holds(multiple * _REQUIRED_RATE, _PROOF_S, peaks):
        multiple -= 1
    return [
        Row.more(
            "realtime", multiple, 1.0, 1.0, "MS/s held for a minute, beside the least required"
        ),
        Row.less("realtime-memory", max(peaks), _MOST_MEGABYTES, 1.0, "MB in the larger process"),
    ]


def _holds(rate: float, duration_s: float, peaks: list[float]) -> bool:
    with tempfile.NamedTemporaryFile("w") as config:
        config.write(f"radio: {{profile: loopback, realtime: true, sample_rate: {rate}}}")
        config.flush()
        arguments = ["run", config.name, "--duration", str(duration_s), "--json"]
        with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE) as daemon:
            while daemon.poll() is None:
                with contextlib.suppress(OSError):  # it has just ended
                    peaks += _peak_megabytes(daemon.pid)
                time.sleep(0.5)
            output, _ = daemon.communicate()
    if daemon.returncode:
        raise RadioError("the real-time run failed")
    figures = json.loads(output)
    faults = figures["outcomes"]["fault"]
    frames = figures["frames"]
    lost = max(1 - (frames - faults) * TURN_SAMPLES / rate / figures["radio_time_s"], 0)
    log.info(
        f"{rate / 1e6:g} MS/s for {duration_s:g} s: {faults / frames:.3%} faults, {lost:.2%} of"
        " air time lost"
    )
    return faults / frames < _MOST_FAULTS and lost < _MOST_AIR_LOST


def _peak_megabytes(daemon: int) -> list[float]:
    """Of the daemon and of its radio."""
    family = [daemon, *Path(f"/proc/{daemon}/task/{daemon}/children").read_text().split()]
    status = "".join(Path(f"/proc/{process}/status").read_text() for process in family)
    return [1024e-6 * int(kibibytes) for kibibytes in re.findall(r"VmHWM:\s*(\d+)", status)]
