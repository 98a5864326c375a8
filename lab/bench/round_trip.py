"""A grant and its report between daemon and radio, beside a PMT through gr-zeromq and back.

The grant has expired, so the radio decodes, checks, reports and publishes it, and sends nothing.
"""

import time
from pathlib import Path

from cogradio.daemon.config import resolve_config
from cogradio.daemon.connection import open_radio
from cogradio.engine.vocabulary import Choice, Grant
from cogradio.lab.bench.gr_zeromq import TRIPS, round_trip_timer
from cogradio.lab.bench.result import Row, side_by_side


def measure() -> list[Row]:
    plan = resolve_config({}, Path(), ["radio.profile=loopback"])
    with open_radio(plan) as radio, round_trip_timer() as stock:

        def ours() -> float:
            started = time.perf_counter()
            for slot in range(TRIPS):
                radio.submit(Grant(slot, -1.0, (Choice(0, 7),)))
                radio.next_report()
            return 1e6 * (time.perf_counter() - started) / TRIPS

        microseconds, peer = side_by_side(ours, stock, rounds=21)
    return [Row.less("round-trip", microseconds, peer, 1.5, "µs")]
