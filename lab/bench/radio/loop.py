"""The closed loop of `cogradio run`, beside GNU Radio's modem and channel with no loop at all.

Both carry 1×1 frames of one length and 2 bits a carrier. Ours also codes them, answers each with a
feedback frame, and decides each in another process. Its start-up is measured apart and taken off.
"""

import json
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from cogradio.flowgraphs.modem.formats import Format
from cogradio.lab.bench.harness.command import cogradio
from cogradio.lab.bench.harness.result import Row, side_by_side
from cogradio.lab.bench.peers import gr_ofdm

_METHOD = "siso-16qam-1/2"
_CONFIG = f"""\
radio: {{profile: loopback, antennas: 1x1}}
link: {{policy: fixed, method: {_METHOD}, theta_min: 0}}
scenario: {{fading: awgn, snr_db: 30}}
"""
_SLOTS = 3000


def measure() -> list[Row]:
    rng = np.random.default_rng(0)
    length = Format.named(_METHOD).standard_length
    payloads = [rng.bytes(length) for _ in range(_SLOTS // 3)]
    with tempfile.TemporaryDirectory() as folder, gr_ofdm.snug_buffers(length) as call:
        (config := Path(folder, "link.yaml")).write_text(_CONFIG)

        def ours(slots: int) -> float:
            first, whole = (cogradio("run", config, "--slots", n, "--json") for n in (1, 1 + slots))
            return (json.loads(whole.output)["outcomes"]["ack"] - 1) / (whole.cpu_s - first.cpu_s)

        usual, tenfold, *stock = side_by_side(
            partial(ours, _SLOTS),
            partial(ours, 10 * _SLOTS),
            lambda: np.divide(*gr_ofdm.link(payloads)),
            lambda: np.divide(*call(gr_ofdm.link, payloads)),
            rounds=3,
        )
    unit = "good frames per CPU second"
    return [
        Row.more("loop", usual, max(stock), 2.0, unit),
        Row.more("loop-tenfold", tenfold, max(stock), 2.0, unit),
    ]
