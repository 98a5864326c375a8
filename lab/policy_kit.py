"""Checks that any policy should pass, for a plug-in's own tests. Each raises what goes wrong.

A test calls one of them, as in `check_link_policy("mine.py:Mine")`.
"""

import json
import math
import time
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from msgspec import structs

from cogradio.daemon import worker
from cogradio.daemon.config.plan import Plan, resolve_config
from cogradio.daemon.config.plugins import LINK
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.score import Score
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.policies import PolicyError
from cogradio.engine.vocabulary import Choice, Grant, Measurements, Report
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.flowgraphs.radio.setup import RadioSetup

_SLOTS = 1500
_HARD_SLOTS = 400
_CHANNELS = (
    "spectrum.channels=[905M, 910M, 915M]",
    "scenario.primaries=[{}, {p01: 0.8, p11: 0.2}, {p01: 0, p11: 0}]",
)
_SWAP_SLOTS = 40
_LIVE = (*_CHANNELS, "daemon.grants_in_flight=4", "scenario.feedback_delay=3")
_LINK_HARDSHIPS = (
    ("radio.antennas=1x1", "link.theta_min=0"),
    ("scenario.snr_db=-30",),
    ("scenario.snr_db=80", "link.theta_min=0.999"),
    ("scenario.feedback_delay=3", "scenario.feedback_jitter=9", "daemon.grants_in_flight=4"),
    ("scenario.feedback_loss=0.6", "scenario.absurd_snr=0.3"),
    (*_CHANNELS, "spectrum.channels_per_slot=2"),
    ("link.rules=[{snr_below_db: 20, ban: vblast}, {snr_from_db: 20, max_power_db: -6}]",),
)


class _TerseRadio(ModelRadio):
    """Publishes no curves, and measures nothing."""

    def __init__(self, setup: RadioSetup) -> None:
        super().__init__(setup)
        methods = tuple(structs.replace(method, curve=None) for method in self.capabilities.methods)
        self.capabilities = structs.replace(self.capabilities, methods=methods)

    def next_report(self) -> Report:
        report = super().next_report()
        results = tuple(
            structs.replace(result, measurements=Measurements()) for result in report.results
        )
        return structs.replace(report, results=results)


class Bench:
    """A link and a model radio on one channel, with nothing between them."""

    def __init__(self, plan: Plan, realtime: bool = False) -> None:
        self.radio = ModelRadio(plan.setup)
        settings = plan.config.link
        self._slot = 0
        offered = self.radio.capabilities
        rng = np.random.default_rng(plan.setup.seed)
        submit = worker.submit if realtime else None
        self.link = LinkAdaptation(
            LINK.load(settings.policy), settings, offered.methods, rng, offered, submit
        )
        self._time_s = 0.0

    def run(self, slots: int) -> dict[str, Any]:
        """`run`'s figures; and for each slot its `powers_db`, and the link's `cpu_s`."""
        link = self.link
        score = Score(self.radio.capabilities)
        powers_db = []
        cpu_s = []
        for slot in range(self._slot, self._slot + slots):
            started = time.thread_time()
            choice = Choice(0, *link.decide(slot, self._time_s, [0]))
            deciding_s = time.thread_time() - started
            self.radio.submit(Grant(slot, math.inf, (choice,), power_db=link.power_db))
            report = self.radio.next_report()
            started = time.thread_time()
            link.note_use(slot, report.used)
            for result in report.results:
                link.learn(result)
            cpu_s.append(deciding_s + time.thread_time() - started)
            powers_db.append(link.power_db)
            score.on_report(report)
            for result in report.results:
                score.on_result(result)
            self._slot = slot + 1
            self._time_s = report.time_s + report.duration_s
        return score.figures() | {"powers_db": np.array(powers_db), "cpu_s": np.array(cpu_s)}


def check_link_policy(policy: str, **options: object) -> None:
    """It must survive hard links, terse radios and swaps, follow its seed, and choose well."""
    chosen = _choose("link", policy, options)
    for hardship in _LINK_HARDSHIPS:
        _run(*chosen, *hardship, slots=_HARD_SLOTS)
    _run(*chosen, radio=_TerseRadio, slots=_HARD_SLOTS)
    _swap_live(chosen, ["link.theta_min=0.8"])
    steady = (*chosen, "scenario.fading=awgn", "scenario.snr_db=15")
    fraction = _repeatable(policy, *steady)["fraction_of_oracle"]
    if fraction < 0.5:
        raise PolicyError(
            f"{policy} returned only {fraction:.2f} of the oracle's on a steady channel"
        )


def check_spectrum_policy(policy: str, **options: object) -> None:
    """It must cope with one channel, with many and with live swaps, and follow its seed."""
    chosen = _choose("spectrum", policy, options)
    _run(*chosen)
    _run(*chosen, *_CHANNELS, "spectrum.channels_per_slot=3", "daemon.grants_in_flight=4")
    _swap_live(chosen, ["spectrum.collision_limit=0.02"])
    _repeatable(policy, *chosen, *_CHANNELS)


def _choose(section: str, policy: str, options: dict[str, object]) -> tuple[str, str]:
    return f"{section}.policy={json.dumps(policy)}", f"{section}.options={json.dumps(options)}"


def _swap_live(chosen: Sequence[str], change: Sequence[str]) -> None:
    """As `ctl set` does, with frames in flight: to the policy, to new settings, away, and back."""
    steps = iter([chosen, [*chosen, *change], [], chosen])
    config, setup = _plan(*_LIVE)
    cycle = Cycle(config, ModelRadio(setup), seed=0)

    def swap(report: Report) -> None:
        if report.slot % _SWAP_SLOTS == _SWAP_SLOTS - 1 and (step := next(steps, None)) is not None:
            cycle.retune(_plan(*_LIVE, *step).config)()
            cycle.link.explain()
            cycle.link.memory()
            cycle.link.renumber(range(len(setup.device.channels_hz)))

    cycle.run([SimpleNamespace(on_report=swap, on_result=lambda _: None)], 5 * _SWAP_SLOTS)


def _plan(*overrides: str) -> Plan:
    return resolve_config({}, Path(), ("radio.profile=model", *overrides))


def _repeatable(policy: str, *overrides: str) -> dict[str, Any]:
    first, second = (_run(*overrides) | {"slots_per_second": None} for _ in range(2))
    if first != second:
        raise PolicyError(f"{policy} gave two results for one seed; draw from self.rng alone")
    return first


def _run(
    *overrides: str, radio: type[ModelRadio] = ModelRadio, slots: int = _SLOTS
) -> dict[str, Any]:
    config, setup = _plan(*overrides)
    model = radio(setup)
    score = Score(model.capabilities)
    Cycle(config, model, seed=0).run([score], slots)
    return score.figures()
