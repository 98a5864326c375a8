"""Policies compared on one live link. They take it in short shuffled blocks, so that each meets
the same conditions, and each keeps its own knowledge."""

import logging
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

from cogradio.daemon.config.plan import Plan
from cogradio.daemon.control.mute import MuteMark
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.radio.connection import open_radio
from cogradio.daemon.telemetry.score import Score
from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.vocabulary import Radio
from cogradio.lab.compare.entrants import Row
from cogradio.lab.compare.trial import Trial

BLOCK_SLOTS = 20
_TIMEOUT_S = 120.0  # for the other node

log = logging.getLogger(__name__)


def check_on_air(plans: Sequence[Plan], config: Path) -> None:
    setup = plans[0].setup
    state = plans[0].config.daemon.state
    if mark := MuteMark(config, state.resolve() if state else None).find():
        raise InputError(
            f"this node is muted until 'cogradio ctl CONFIG unmute', as {mark} records"
        )
    if not (setup.profile.traits.has_peer and setup.device.transmit):
        raise InputError("--on-air needs a node that transmits, on hardware or 'profile: air'")
    if setup.traffic != "saturate":
        raise InputError("--on-air fills every slot with frames, which needs 'traffic: saturate'")
    if any(plan.setup != setup for plan in plans):
        raise InputError("--on-air has one radio: give one config, and vary only link and spectrum")


def run_on_air(plans: Sequence[Plan], seeds: Sequence[int], slots: int) -> list[Row]:
    """The figures of each plan with each seed, in that order. Every seed is a cold start."""
    with open_radio(plans[0]) as radio:
        total_s = len(plans) * len(seeds) * slots * radio.capabilities.slot_s
        log.info(f"this takes {total_s:.0f} s on the air, once the other node has answered")
        cycle = Cycle(plans[0].config, radio, 0, log.warning)
        _wait_for_peer(cycle, radio)
        by_seed = [list(_round(cycle, radio, plans, seed, slots)) for seed in seeds]
    return [figures for by_plan in zip(*by_seed, strict=True) for figures in by_plan]


def _wait_for_peer(cycle: Cycle, radio: Radio) -> None:
    score = Score(radio.capabilities)
    while not score.figures().get("linked"):
        if score.figures()["radio_time_s"] > _TIMEOUT_S:
            raise RadioError(f"the other node has not answered in {_TIMEOUT_S:g} s")
        cycle.run([score], BLOCK_SLOTS)


def _round(
    cycle: Cycle, radio: Radio, plans: Sequence[Plan], seed: int, slots: int
) -> Iterator[Row]:
    rng = random.Random(seed)
    entries = [(Cycle(plan.config, radio, seed), Trial(plan, radio)) for plan in plans]
    for done in range(0, slots, BLOCK_SLOTS):
        for own, trial in rng.sample(entries, len(entries)):
            cycle.link, cycle.spectrum = own.link, own.spectrum  # one cycle numbers all the slots
            trial.run(cycle, min(BLOCK_SLOTS, slots - done))
    return (trial.figures() for _, trial in entries)
