"""A message between daemon and radio and its answer, beside a PMT through gr-zeromq and back.

The peer's far end only echoes, with no Python on its path. Ours decodes and answers a request, or
hands a grant to its node, which finds it expired and reports that.
"""

import gc
import timeit
from collections.abc import Callable
from functools import partial
from pathlib import Path

from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.radio.connection import open_radio
from cogradio.engine.vocabulary import Choice, Grant
from cogradio.lab.bench.harness.result import Row, side_by_side
from cogradio.lab.bench.peers.gr_zeromq import TRIPS, round_trip_timer


def measure() -> list[Row]:
    plan = resolve_config({}, Path(), ["radio.profile=loopback"])
    with open_radio(plan) as radio, round_trip_timer() as stock:

        def grant() -> None:
            radio.submit(Grant(0, -1.0, (Choice(0, 7),)))
            radio.next_report()

        *ours, peer = side_by_side(
            partial(_microseconds, radio.settle), partial(_microseconds, grant), stock, rounds=21
        )
    return [
        Row.less(f"round-trip-{name}", figure, peer, 1.5, "µs")
        for name, figure in zip(("request", "grant"), ours, strict=True)
    ]


def _microseconds(trip: Callable[[], object]) -> float:
    return 1e6 * timeit.timeit(trip, gc.enable, number=TRIPS) / TRIPS
