"""Collisions through the waveform, with the weakest protected primary users and drifting noise."""

import itertools
import math
from collections import Counter
from pathlib import Path

import joblib

from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.score import Score
from cogradio.engine.vocabulary import FrameResult, Report
from cogradio.lab.bench.harness.channel_sets import overrides_for
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.trial import simulated_radio

_CHANNELS = 3
_BUSY_SENSINGS = 5000
_LEAST_USE = 0.85


class _BusySensings(Counter[int]):
    def on_report(self, report: Report) -> None:
        assert report.truth
        self.update(each.channel for each in report.readings if report.truth.busy[each.channel])

    def on_result(self, result: FrameResult) -> None:
        pass


def measure() -> list[Row]:
    cases = [*itertools.product((0.01, 0.05, 0.1), (1, 4), [True]), (0.05, 1, False)]
    jobs = (joblib.delayed(_run)(*case, seed) for seed, case in enumerate(cases))
    return list(itertools.chain(*joblib.Parallel(n_jobs=-1)(jobs)))


def _run(limit: float, in_flight: int, slotted: bool, seed: int) -> list[Row]:
    overrides = [
        "radio.profile=loopback",
        "spectrum.policy=round-robin",  # `whittle` may all but give a channel up
        "spectrum.options.correlation=positive",
        "scenario.noise_drift_db=1",
        f"spectrum.collision_limit={limit}",
        f"daemon.grants_in_flight={in_flight}",
        *overrides_for([0.2] * _CHANNELS, [0.8] * _CHANNELS, snr_db=-5, slotted=slotted),
    ]
    plan = resolve_config({}, Path(), overrides, seed)
    radio = simulated_radio(plan)
    cycle = Cycle(plan.config, radio, seed)
    score = Score(radio.capabilities)
    busy = _BusySensings()
    while min(busy[channel] for channel in range(_CHANNELS)) < _BUSY_SENSINGS:
        cycle.run([score, busy], 1000)
    figures = score.figures()
    name = f"{limit:g}-{in_flight}{'' if slotted else '-unslotted'}"
    bounds = [limit + 3 * math.sqrt(limit * (1 - limit) / busy[n]) for n in range(_CHANNELS)]
    rate, bound = max(
        zip(figures["collision_rate_per_channel"], bounds, strict=True), key=lambda x: x[0] / x[1]
    )
    used = figures["idle_slots_used"] / figures["idle_per_sensed"]
    note = "" if slotted else f"; {figures['mid_slot_collision_rate']:.3f} of frames met a late one"
    return [
        Row.less(f"collisions-{name}", rate, bound, 1.0, f"in the worst channel{note}"),
        Row.more(f"use-{name}", used, _LEAST_USE, 1.0, "frames per idle sensing"),
    ]
