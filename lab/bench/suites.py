"""Which benchmarks there are."""

import contextlib
import io
import os
import pkgutil
from collections.abc import Callable, Sequence

from cogradio.engine.errors import InputError, RadioError, nearest
from cogradio.flowgraphs.blocks.runtime import require_gnuradio
from cogradio.lab.bench.harness.result import Row

SUITES = {
    "modem": ("receiver", "transmitter", "methods", "viterbi", "sensitivity"),
    "radio": ("channel", "loop", "round-trip", "slot", "bridge", "realtime"),
    "commands": ("start-up", "sense", "compare", "report"),
    "engine": ("decision", "model"),
    "link": ("loss", "cold-start", "floor", "policies", "search"),
    "spectrum": ("detector", "ranking"),
    "access": ("learning", "collisions"),
    "resilience": ("retuning", "warm-start", "faults"),
    "ip": ("ip",),
    "service": ("service",),
}
LONG = {"memory": "service"}  # run only by name; with the folder that each is in


def benchmarks_in(name: str | None) -> Sequence[str]:
    """Of one suite, one benchmark, or all."""
    everything = [benchmark for suite in SUITES.values() for benchmark in suite]
    choices = {**SUITES, **{benchmark: (benchmark,) for benchmark in (*everything, *LONG)}}
    if name is not None and name.lower() not in choices:
        raise InputError(f"there is no benchmark {name!r}{nearest(name, choices)}")
    return everything if name is None else choices[name.lower()]


def run_benchmark(name: str, view: Callable[..., object]) -> list[Row]:
    """`view` is the live view, whose cost some measure."""
    # GNU Radio reads these once, as it loads. Its ofdm_tx and ofdm_rx stall on long packets with
    # the default buffers, and run faster with large ones. It would log each bad header.
    os.environ.setdefault("GR_CONF_DEFAULT_BUFFER_SIZE", str(2**20))
    os.environ.setdefault("GR_CONF_LOG_LOG_LEVEL", "error")
    suite = LONG.get(name) or next(suite for suite, names in SUITES.items() if name in names)
    try:
        with contextlib.redirect_stderr(io.StringIO()):  # a failure is explained below
            measure = pkgutil.resolve_name(
                f"{__package__}.{suite}.{name}:measure".replace("-", "_")
            )
    except (ImportError, AttributeError) as error:
        require_gnuradio()
        raise RadioError(f"it needs more than is installed: {error}") from None
    return measure(view) if name in ("service", "memory") else measure()
