"""Which benchmarks there are."""

import logging
import os
import pkgutil
from collections.abc import Callable

from cogradio.engine.errors import InputError, RadioError, nearest
from cogradio.lab.bench.result import Row

SUITES = {
    "modem": ("receiver", "viterbi", "slot", "realtime"),
    "engine": ("decision", "model"),
    "link": ("loss", "cold-start", "floor", "policies", "search"),
    "spectrum": ("detector", "ranking"),
    "access": ("learning", "collisions"),
    "resilience": ("retuning", "warm-start", "faults"),
    "ip": ("ip",),
    "service": ("service",),
}
LONG = ("memory",)  # run only by name

log = logging.getLogger(__name__)


def run_benchmarks(name: str | None, view: Callable[..., object]) -> list[Row]:
    """Of one suite, one benchmark, or all. `view` is the live view, whose cost some measure."""
    everything = [benchmark for suite in SUITES.values() for benchmark in suite]
    choices = {**SUITES, **{benchmark: (benchmark,) for benchmark in (*everything, *LONG)}}
    if name is not None and name.lower() not in choices:
        raise InputError(f"there is no benchmark {name!r}{nearest(name, choices)}")
    # GNU Radio reads this once, as it loads. Its ofdm_tx and ofdm_rx stall on long packets with the
    # default buffers, and run faster with large ones.
    os.environ.setdefault("GR_CONF_DEFAULT_BUFFER_SIZE", str(2**20))
    rows = []
    for benchmark in everything if name is None else choices[name.lower()]:
        log.info(f"measuring {benchmark}")
        try:
            measure = pkgutil.resolve_name(f"{__package__}.{benchmark}:measure".replace("-", "_"))
        except ImportError as error:
            raise RadioError(f"the {benchmark} benchmark needs GNU Radio 3.10: {error}") from None
        rows += measure(view) if benchmark in ("service", "memory") else measure()
    return rows
