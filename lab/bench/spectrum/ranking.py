"""The wall time of a `whittle` decision with its update, among 64 unlike channels and 640."""

import time
from pathlib import Path

import numpy as np

from cogradio.daemon.config.plan import resolve_config
from cogradio.engine.spectrum.access import SpectrumAccess
from cogradio.engine.spectrum.policies.whittle import Whittle
from cogradio.engine.vocabulary import Choice, Grant
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.lab.bench.harness.channel_sets import overrides_for
from cogradio.lab.bench.harness.result import Row

_SLOTS = 10_000
_WARM_UP = 100
_LIMIT_US = 100.0


def measure() -> list[Row]:
    few, many = (_p99_us(channels) for channels in (64, 640))
    return [
        Row.less("ranking-64", few, _LIMIT_US, 1.0, "µs at p99, beside the limit"),
        Row.less("ranking-640", many, 10 * few, 0.8, "µs at p99, beside linear growth"),
    ]


def _p99_us(channels: int) -> float:
    rng = np.random.default_rng(0)
    overrides = overrides_for(rng.uniform(0.05, 0.9, channels), rng.uniform(0.1, 0.9, channels))
    config, setup = resolve_config({}, Path(), ["radio.profile=model", *overrides])
    assert config.spectrum
    radio = ModelRadio(setup)
    access = SpectrumAccess(Whittle, config.spectrum, radio.capabilities, rng)
    seconds = np.zeros(_SLOTS)
    clock = time.perf_counter
    for slot in range(_SLOTS):
        started = clock()
        (channel,) = access.decide(slot)
        threshold_db = access.threshold_db(slot, channel)
        seconds[slot] = clock() - started
        choices = (Choice(channel, 0, threshold_db),)
        radio.submit(Grant(slot, np.inf, choices, access.sensing_samples))
        report = radio.next_report()
        started = clock()
        access.learn(report)
        seconds[slot] += clock() - started
    return 1e6 * float(np.quantile(seconds[_WARM_UP:], 0.99))
