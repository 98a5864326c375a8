"""The highest sample rate at which the whole loop keeps up with the wall clock, and its memory.

The loop is both nodes, the air between them and `rota`, on a 2×2 Rayleigh channel at 20 dB.
"""

import logging
import resource
from pathlib import Path

from cogradio.daemon.config import resolve_config
from cogradio.daemon.session import run_session
from cogradio.flowgraphs.node.device import TURN_SAMPLES
from cogradio.lab.bench.result import Row

_REQUIRED_RATE = 1e6
_MOST_FAULTS = 0.001
_MOST_MEGABYTES = 500.0
_TRIAL_S, _PROOF_S = 5.0, 60.0

log = logging.getLogger(__name__)


def measure() -> list[Row]:
    multiple = 1
    while _holds((multiple + 1) * _REQUIRED_RATE, _TRIAL_S):
        multiple += 1
    while multiple and not _holds(multiple * _REQUIRED_RATE, _PROOF_S):
        multiple -= 1
    # An upper bound on the daemon's: this process has also run the other benchmarks.
    peak = 1024e-6 * max(
        resource.getrusage(who).ru_maxrss
        for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
    )
    return [
        Row(
            "realtime",
            multiple,
            1.0,
            multiple,
            1.0,
            "MS/s held for a minute, beside the least required",
        ),
        Row(
            "memory",
            peak,
            _MOST_MEGABYTES,
            _MOST_MEGABYTES / peak,
            1.0,
            "MB in the larger process, beside the limit",
        ),
    ]


def _holds(rate: float, duration_s: float) -> bool:
    overrides = ("radio.profile=loopback", "radio.realtime=true", f"radio.sample_rate={rate}")
    figures = run_session(resolve_config({}, Path(), overrides), duration_s=duration_s)
    faults = figures["outcomes"]["fault"] / figures["frames"]
    # One fault can stand for many slots' worth of air, so that loss is limited too.
    aired_s = (figures["frames"] - figures["outcomes"]["fault"]) * TURN_SAMPLES / rate
    lost = max(1 - aired_s / figures["radio_time_s"], 0)
    log.info(
        f"{rate / 1e6:g} MS/s for {duration_s:g} s: {faults:.3%} faults, {lost:.2%} of air time"
        " lost"
    )
    return faults < _MOST_FAULTS and lost < 10 * _MOST_FAULTS
