"""The engine as a library: it picks a modulation for each frame, with no radio and no daemon.

./run python examples/library.py
"""

from collections import Counter

import numpy as np

from cogradio.engine import Link, Method

methods = [
    Method("bpsk", mode="single", rate=1, order=0),
    Method("qpsk", mode="single", rate=2, order=1),
    Method("16qam", mode="single", rate=4, order=2),
]
needed_db = {"bpsk": 7, "qpsk": 10, "16qam": 17}  # stands in for your modem; the engine is not told
rng = np.random.default_rng(0)
link = Link(methods, rng, policy="auto", theta_min=0.9)

time_s = 0.0
for snr_db in (22, 8.5, 13):
    chosen = Counter()
    for _ in range(500):
        time_s += 0.001
        frame = link.choose(time_s)
        passed = rng.normal(snr_db, 0.5) > needed_db[frame.method.name]
        link.learn(frame, "ack" if passed else "nack", snr_db)
        chosen[frame.method.name] += 1
    print(f"{snr_db} dB:", ", ".join(f"{count} {name}" for name, count in chosen.most_common()))
