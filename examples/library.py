"""The engine as a library: it picks a modulation for each frame, with no radio and no daemon.

./run python examples/library.py
"""

from collections import Counter

import numpy as np

from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.auto import Auto
from cogradio.engine.link.settings import AutoOptions, LinkSettings
from cogradio.engine.vocabulary import FrameResult, Measurements, Method

methods = [
    Method("bpsk", mode="single", rate=1, order=0),
    Method("qpsk", mode="single", rate=2, order=1),
    Method("16qam", mode="single", rate=4, order=2),
]
needed_db = [7, 10, 17]  # stands in for your modem; the engine is not told
rng = np.random.default_rng(0)
link = LinkAdaptation(Auto, LinkSettings(theta_min=0.9, options=AutoOptions()), methods, rng)

slot = 0
for snr_db in (22, 8.5, 13):
    chosen = Counter()
    for _ in range(500):
        time_s = slot / 1000
        (method,) = link.decide(slot, time_s, channels=[0])
        outcome = "ack" if rng.normal(snr_db, 0.5) > needed_db[method] else "nack"
        link.learn(FrameResult(slot, time_s, slot, 0, method, 0, outcome, Measurements(snr_db)))
        chosen[methods[method].name] += 1
        slot += 1
    print(f"{snr_db} dB:", ", ".join(f"{count} {name}" for name, count in chosen.most_common()))
