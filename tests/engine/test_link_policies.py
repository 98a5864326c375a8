"""The link policies, on a radio with four methods that reports only SNR and ACK."""

from collections import deque

import numpy as np
import pytest
from support import Recorder, simulate

from cogradio.engine.link.knowledge import LinkKnowledge
from cogradio.engine.link.policy import posterior_mean
from cogradio.engine.vocabulary import Capabilities, FrameResult, Measurements, Method, Report

METHODS = tuple(
    Method(name, "plain", 2.0**n, n) for n, name in enumerate(("slow", "steady", "quick", "wild"))
)
APART = "radio.endpoint=ipc:///unused"  # so that method names are not checked against our modem's


class FourMethodRadio:
    capabilities = Capabilities("four", METHODS, (915e6,), 1e6)
    start_s = 0.0

    def __init__(self, snr_at, thresholds=(2, 8, 14, 20), reported=lambda snr: snr, fault_rate=0.0):
        self.snr_at, self.thresholds, self.reported, self.fault_rate = (
            snr_at,
            thresholds,
            reported,
            fault_rate,
        )
        self.grants, self.rng = deque(), np.random.default_rng(0)
        self.submit = self.grants.append

    def next_report(self):
        grant = self.grants.popleft()
        slot, (choice,) = grant.slot, grant.choices
        snr_db = self.snr_at(slot)
        passed = snr_db + self.rng.logistic(0, 0.6) > self.thresholds[choice.method]
        outcome = "fault" if self.rng.random() < self.fault_rate else "ack" if passed else "nack"
        measured = Measurements(self.reported(snr_db + self.rng.normal(0, 0.3)))
        result = FrameResult(slot, slot / 1000, slot, 0, choice.method, 100, outcome, measured)
        return Report(slot, slot / 1000, 1 / 1000, used=choice, results=(result,))

    def settle(self):
        return ()


def steps(slot):
    return 11 if slot // 1000 % 2 else 17


@pytest.mark.parametrize("policy", ["rota", "gittins"])
@pytest.mark.parametrize(
    ("snr_db", "best"), [(5, "slow"), (11, "steady"), (17, "quick"), (30, "wild")]
)
def test_the_best_method_is_found(policy, snr_db, best):
    figures = simulate(1000, f"link.policy={policy}", radio=FourMethodRadio(lambda _: snr_db))
    assert figures["methods"][best] > 900


@pytest.mark.parametrize("policy", ["rota", "gittins"])
@pytest.mark.parametrize("in_flight", [1, 8])
def test_steps_in_snr_are_followed(policy, in_flight):
    overrides = (f"link.policy={policy}", f"daemon.grants_in_flight={in_flight}")
    figures = simulate(4000, *overrides, radio=FourMethodRadio(steps))
    assert figures["psr"] > 0.9
    assert figures["spectral_efficiency"] > 0.9 * (4 + 2) / 2


def test_fixed_uses_its_method_whatever_happens():
    figures = simulate(
        100, APART, "link.policy=fixed", "link.method=WILD", radio=FourMethodRadio(lambda _: 0)
    )
    assert (figures["methods"], figures["psr"]) == ({"wild": 100}, 0)


def test_rota_gives_up_return_for_theta_min_and_gittins_does_not():
    def run(policy):
        return simulate(4000, f"link.policy={policy}", radio=FourMethodRadio(lambda _: 14.6))

    assert run("rota")["psr"] >= 0.9
    assert run("gittins")["psr"] < 0.85


@pytest.mark.parametrize("theta_min", [0.5, 0.9, 0.99])
def test_rota_holds_theta_min_where_snr_says_nothing_about_the_next_frame(theta_min):
    rng = np.random.default_rng(0)
    figures = simulate(
        6000, f"link.theta_min={theta_min}", radio=FourMethodRadio(lambda _: rng.normal(17, 3))
    )
    assert figures["psr"] >= theta_min - 0.01


def test_rota_leaves_out_methods_below_c_min():
    figures = simulate(300, "link.options.c_min=3", radio=FourMethodRadio(lambda _: 5))
    assert set(figures["methods"]) <= {"quick", "wild"}


@pytest.mark.parametrize("reported", [lambda _: None, lambda _: float("nan"), lambda _: 200.0])
def test_rota_recovers_from_changes_that_snr_does_not_show(reported):
    seen = Recorder()
    radio = FourMethodRadio(lambda slot: 11 if 1000 < slot < 2000 else 17, reported=reported)
    assert simulate(6000, "link.half_life=300", radio=radio, observers=[seen])["psr"] > 0.9
    assert np.mean([result.method == 2 for result in seen.results[-1000:]]) > 0.9


def test_faults_teach_nothing():
    figures = simulate(2000, radio=FourMethodRadio(lambda _: 30, fault_rate=0.5))
    assert figures["psr"] == 1
    assert figures["methods"]["wild"] > 1900


def test_success_vouches_for_easier_cases_and_failure_condemns_harder_ones():
    knowledge = LinkKnowledge((*METHODS, Method("other", "another mode", 1.0, 0)), half_life=1e9)

    def at(snr_db):
        return knowledge.contexts(Measurements(snr_db))

    for _ in range(30):
        knowledge.record(1, at(10)[1], success=True)
        knowledge.record(2, at(10)[2], success=False)
    for snr_db, vouched, condemned in ((5, [], [2, 3]), (10, [0, 1], [2, 3]), (15, [0, 1], [])):
        evidence = knowledge.evidence(at(snr_db))
        assert list(np.flatnonzero(posterior_mean(evidence.floor) > 0.9)) == vouched
        assert list(np.flatnonzero(posterior_mean(evidence.ceiling) < 0.1)) == condemned
