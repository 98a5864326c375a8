"""What a long-running daemon asks of the link: tuning, explanations, memory and bursts."""

import gc
import sys

import msgspec
import numpy as np
import pytest
from msgspec import structs
from support import ROOT, Recorder, plan

from cogradio.daemon.config.plugins import LINK
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.score import Score
from cogradio.engine.errors import InputError
from cogradio.engine.link.policy import LinkPolicy
from cogradio.engine.link.settings import LINK_POLICIES
from cogradio.engine.policies import PolicyError
from cogradio.engine.vocabulary import Choice, FrameResult, Measurements
from cogradio.flowgraphs.radio.model import ModelRadio

POLICIES = [*(name for name in LINK_POLICIES if name != "fixed"), f"{ROOT}/examples/arf.py:Arf"]
METHODS = plan().setup.capabilities.methods
BIASED = "scenario.snr_bias_db=5"


def started(*overrides, seed=0):
    config, setup = plan("radio.profile=model", *overrides, seed=seed)
    return Cycle(config, ModelRadio(setup), seed)


def run(cycle, slots):
    score = Score(plan().setup.capabilities)
    cycle.run([score], slots)
    return score.figures()


def prepare(link, *overrides):
    settings = plan(*overrides).config.link
    return link.retune(LINK.load(settings.policy), settings)


def same(first, second):
    return first.keys() == second.keys() and all((first[k] == second[k]).all() for k in first)


def send_burst(link, slot, passed, measured, frames=60):
    (method,) = link.decide(slot, slot / 10, [0])
    link.note_use(slot, Choice(0, method))
    acks = [passed(method) for _ in range(frames)]
    for n, ack in enumerate(acks):
        is_answered = n == frames - 1 and any(acks)
        outcome = "ack" if ack else "nack" if is_answered else "timeout"
        told = measured if is_answered else Measurements()
        link.learn(FrameResult(slot, slot / 10, slot * frames + n, 0, method, 0, outcome, told))
    return method, np.mean(acks)


@pytest.mark.parametrize("policy", POLICIES)
def test_every_policy_is_bound_explained_and_remembered(policy):
    chosen = f"link.policy={policy}"
    cycle = started(chosen)
    assert cycle.link.explain() is None
    run(cycle, 100)
    prepare(cycle.link, chosen, "link.pinned=STBC", "link.banned=[256qam, qpsk-1/8]")()
    figures = run(cycle, 300)
    for name in figures["methods"]:
        assert name.startswith("stbc") and "256qam" not in name and "1/8" not in name

    told = msgspec.json.decode(msgspec.json.encode(cycle.link.explain()))
    assert (
        told["choice"] == told["candidates"][0]["method"] and told["choice"] in figures["methods"]
    )
    assert told["rules"] == ["link.pinned", "link.banned"]
    for each in told["candidates"]:
        assert 0 <= each["psr_low"] <= each["psr"] <= each["psr_high"] <= 1
    assert cycle.link.is_within_reach()

    memory, reborn = cycle.link.memory(), started(chosen)
    reborn.link.recall(memory, 0.0)
    assert same(memory, reborn.link.memory())
    assert run(reborn, 20)["frames"] == 20


def test_a_new_theta_min_takes_hold_and_keeps_what_was_learned():
    cycle = started("scenario.doppler_hz=300", "radio.antennas=1x2", "link.theta_min=0")
    assert run(cycle, 1000)["psr"] < 0.92
    before = cycle.link.memory()
    prepare(cycle.link, "link.theta_min=0.98")()
    assert same(before, cycle.link.memory())
    assert run(cycle, 2000)["psr"] > 0.97


def test_a_refused_or_unapplied_change_changes_nothing():
    class Nonsense(LinkPolicy):
        def choose(self, situation):
            return -1

    cycle, twin = started(), started()
    settings = plan().config.link
    with pytest.raises(InputError, match="did you mean 'vblast'"):
        cycle.link.retune(LINK.load("auto"), structs.replace(settings, banned=("v-blast",)))
    with pytest.raises(InputError, match="leaves no method"):
        cycle.link.retune(LINK.load("auto"), structs.replace(settings, pinned="stbc", banned="s*"))
    with pytest.raises(PolicyError):
        cycle.link.retune(Nonsense, settings)
    prepare(cycle.link, "link.policy=thompson")
    assert run(cycle, 200)["methods"] == run(twin, 200)["methods"]


def test_an_idle_policys_memory_outlasts_switches_and_restarts():
    def autos(link):
        return {key: each for key, each in link.memory().items() if key == "auto.offsets"}

    cycle = started(BIASED)
    run(cycle, 300)
    learned = autos(cycle.link)
    assert abs(learned["auto.offsets"]).max() > 3
    prepare(cycle.link, "link.policy=rota", "link.eigen_spread=true")()
    run(cycle, 50)
    reborn = started("link.policy=olla")
    reborn.link.recall(cycle.link.memory(), 60.0)
    for link in (cycle.link, reborn.link):
        assert same(learned, autos(link))
        prepare(link, "link.theta_min=0.8")()
        assert same(learned, autos(link))


def test_after_a_recall_the_first_frames_are_as_good_as_the_last():
    before, warm, cold = [], [], []
    for seed in range(12):
        cycle, reborn = started(BIASED, seed=seed), started(BIASED, seed=seed)
        run(cycle, 400)
        reborn.link.recall(cycle.link.memory(), 30.0)
        before.append(run(cycle, 50)["fraction_of_oracle"])
        warm.append(run(reborn, 50)["fraction_of_oracle"])
        cold.append(run(started(BIASED, seed=seed), 50)["fraction_of_oracle"])
    assert np.mean(warm) > np.mean(before) - 0.03  # the first frame of 50 has no SNR to go by
    assert np.mean(warm) > np.mean(cold) + 0.02


def test_memory_that_does_not_fit_is_refused_whole():
    teacher, link = started(), started().link
    run(teacher, 100)
    memory, blank = teacher.link.memory(), link.memory()
    damaged = [
        {},
        memory | {"stray": np.zeros(1)},
        memory | {"auto.covariance": -memory["auto.covariance"]},
    ]
    for key, array in memory.items():
        damaged.append({other: each for other, each in memory.items() if other != key})
        damaged += [
            memory | {key: bad} for bad in (np.zeros((2, 3)), array * np.nan, np.array("x"))
        ]
    for arrays in damaged:
        with pytest.raises(ValueError):
            link.recall(arrays, 0.0)
    assert same(blank, link.memory())


def test_knowledge_and_frames_in_flight_follow_their_channels():
    link = started().link
    for slot in range(41):
        methods = link.decide(slot, 0.0, [0, 1])
        used = Choice(slot % 2, methods[slot % 2])
        if slot == 40:
            link.renumber([1, None, 0])
        link.note_use(slot, used)
        measured = Measurements(31.0 if slot == 40 else (30.0, 5.0)[used.channel])
        link.learn(FrameResult(slot, 0.0, slot, used.channel, used.method, 0, "ack", measured))
    snrs = []
    for channel in range(3):
        link.decide(41 + channel, 0.0, [channel])
        snrs.append(link.explain().snr_db)
    assert snrs == [5.0, None, 31.0]


def test_a_frame_on_a_channel_that_was_not_asked_about_counts():
    link = started().link
    (method,) = link.decide(0, 0.0, [0])
    link.note_use(0, Choice(2, method))
    link.learn(FrameResult(0, 0.0, 0, 2, method, 0, "ack", Measurements(7.0)))
    link.decide(1, 0.0, [2])
    assert (link.knowledge.counts.sum(), link.explain().snr_db) == (1, 7.0)


@pytest.mark.parametrize("policy", ["auto", "olla"])
def test_bursts_count_in_full_and_a_lost_one_is_one_event(policy):
    link, rng = started(f"link.policy={policy}").link, np.random.default_rng(0)

    def passed(method):
        curve = METHODS[method].curve
        return 15 + rng.logistic(0, curve.width_db) > curve.threshold_db

    for slot in range(4):
        send_burst(link, slot, passed, Measurements(18.0))
    assert link.knowledge.counts.sum() == 240
    sent = [send_burst(link, slot, passed, Measurements(18.0)) for slot in range(4, 200)]
    assert np.mean([share for _, share in sent[50:]]) > 0.87
    usual = np.median([METHODS[method].rate for method, _ in sent[50:]])
    assert usual >= 0.85 * max(each.rate for each in METHODS if each.curve.threshold_db < 14)
    send_burst(link, 200, lambda _: False, Measurements())
    assert METHODS[link.decide(201, 0.0, [0])[0]].rate >= 0.75 * usual


def test_nothing_piles_up_whatever_is_never_reported():
    link, blocks = started().link, []
    for slot in range(15_000):
        (method,) = link.decide(slot, 0.0, [0])
        if slot % 100:
            link.note_use(slot, Choice(0, method) if slot % 10 else None)
            link.learn(FrameResult(slot, 0.0, slot, 0, method, 0, "ack", Measurements(9.0)))
        if slot % 7000 == 0:
            gc.collect()
            blocks.append(sys.getallocatedblocks())
    assert blocks[2] - blocks[1] < 100


@pytest.mark.parametrize("policy", ["auto", "rota"])
def test_it_knows_when_theta_min_is_out_of_reach(policy):
    cycle = started(f"link.policy={policy}", "scenario.snr_db=-30")
    cycle.run([Recorder()], 300)
    assert not cycle.link.is_within_reach()
