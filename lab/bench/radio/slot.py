"""What the scheduler and the sockets add to a slot, beside one gr-zeromq round trip.

The same cycle runs on the same radio twice: through the flowgraph in its own process, and by plain
calls in one thread. The difference in wall time is the overhead.
"""

import time
from collections.abc import Callable
from pathlib import Path

from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.radio.connection import open_radio
from cogradio.engine.vocabulary import Radio
from cogradio.flowgraphs.radio.direct import DirectRadio
from cogradio.lab.bench.harness.result import Row, side_by_side
from cogradio.lab.bench.peers.gr_zeromq import round_trip_timer

_SLOTS = 250
_FIXED = (
    "radio.profile=loopback",
    "link.policy=fixed",
    "link.method=vblast-64qam-3/4",
    "scenario.snr_db=35",
)


def measure() -> list[Row]:
    plan = resolve_config({}, Path(), _FIXED)

    def timer(radio: Radio) -> Callable[[], float]:
        cycle = Cycle(plan.config, radio, seed=0)

        def microseconds() -> float:
            started = time.perf_counter()
            cycle.run([], _SLOTS)
            return 1e6 * (time.perf_counter() - started) / _SLOTS

        return microseconds

    with open_radio(plan) as radio, round_trip_timer() as round_trip:
        shipped, direct, peer = side_by_side(
            timer(radio), timer(DirectRadio(plan.setup)), round_trip, rounds=31
        )
    overhead = max(shipped - direct, 1.0)
    unit = f"µs added to a slot of {direct:.0f} µs, beside one round trip"
    return [Row.less("slot-overhead", overhead, peer, 0.5, unit)]
