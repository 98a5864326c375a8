"""The wall time of one `auto` decision with its update, on the suite's heaviest scenarios."""

import time
from pathlib import Path

import numpy as np

from cogradio.daemon.config.plan import load_config
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.policies.auto.policy import Auto
from cogradio.engine.vocabulary import Choice, Grant
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.comparison import SUITE

_SLOTS = 20_000
_WARM_UP = 100
_LIMIT_US = 100.0


def measure() -> list[Row]:
    return [_row(path) for path in SUITE if path.stem in ("walking", "bursts", "late")]


def _row(scenario: Path) -> Row:
    config, setup = load_config(scenario)
    radio = ModelRadio(setup)
    link = LinkAdaptation(Auto, config.link, radio.capabilities.methods, np.random.default_rng(0))
    p99 = 1e6 * float(np.quantile(_durations(link, radio)[_WARM_UP:], 0.99))
    unit = "µs at p99, beside the limit"
    return Row.less(f"decision-{scenario.stem}", p99, _LIMIT_US, 1.0, unit)


def _durations(link: LinkAdaptation, radio: ModelRadio) -> np.ndarray:
    """Each frame's decision, plus its update whenever that came."""
    seconds = np.zeros(_SLOTS)
    clock = time.perf_counter
    for slot in range(_SLOTS):
        started = clock()
        (method,) = link.decide(slot, 0.0, [0])
        seconds[slot] += clock() - started
        radio.submit(Grant(slot, np.inf, (Choice(0, method),)))
        report = radio.next_report()
        link.note_use(slot, report.used)
        for result in report.results:
            started = clock()
            link.learn(result)
            seconds[result.slot] += clock() - started
    return seconds
