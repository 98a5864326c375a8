"""The link policies, on a radio with four methods that reports only SNR and ACK."""

from collections import deque

import numpy as np
import pytest
from support import Recorder, simulate

from cogradio.engine.link.knowledge.counts import LinkKnowledge, posterior_mean
from cogradio.engine.link.settings import LinkSettings, Prior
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


@pytest.mark.parametrize("policy", ["auto", "rota", "gittins", "gittins-nrp"])
@pytest.mark.parametrize(
    ("snr_db", "best"), [(5, "slow"), (11, "steady"), (17, "quick"), (30, "wild")]
)
def test_the_best_method_is_found(policy, snr_db, best):
    figures = simulate(1000, f"link.policy={policy}", radio=FourMethodRadio(lambda _: snr_db))
    assert figures["methods"][best] > 900


@pytest.mark.parametrize("policy", ["auto", "rota", "gittins", "gittins-nrp"])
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
@pytest.mark.parametrize("policy", ["auto", "rota"])
def test_theta_min_holds_where_snr_says_nothing_about_the_next_frame(policy, theta_min):
    rng = np.random.default_rng(0)
    figures = simulate(
        6000,
        f"link.policy={policy}",
        f"link.theta_min={theta_min}",
        radio=FourMethodRadio(lambda _: rng.normal(17, 3)),
    )
    assert figures["psr"] >= theta_min - 0.01


def test_rota_leaves_out_methods_below_c_min():
    figures = simulate(
        300, "link.policy=rota", "link.options.c_min=3", radio=FourMethodRadio(lambda _: 5)
    )
    assert set(figures["methods"]) <= {"quick", "wild"}


@pytest.mark.parametrize("reported", [lambda _: None, lambda _: float("nan"), lambda _: 200.0])
def test_rota_recovers_from_changes_that_snr_does_not_show(reported):
    seen = Recorder()
    radio = FourMethodRadio(lambda slot: 11 if 1000 < slot < 2000 else 17, reported=reported)
    assert (
        simulate(6000, "link.policy=rota", "link.half_life=300", radio=radio, observers=[seen])[
            "psr"
        ]
        > 0.9
    )
    assert np.mean([result.method == 2 for result in seen.results[-1000:]]) > 0.9


def test_faults_teach_nothing():
    figures = simulate(2000, radio=FourMethodRadio(lambda _: 30, fault_rate=0.5))
    assert figures["psr"] == 1
    assert figures["methods"]["wild"] > 1900


def taught(**settings):
    """Knowledge of 30 successes of `steady` and 30 failures of `quick`, at 10 dB."""
    knowledge = LinkKnowledge(
        (*METHODS, Method("other", "another mode", 1.0, 0)), LinkSettings(**settings)
    )
    for _ in range(30):
        knowledge.record(1, Measurements(10, 3), success=True)
        knowledge.record(2, Measurements(10, 3), success=False)
    return knowledge


def verdicts(knowledge, *measured):
    _, floor, ceiling = map(posterior_mean, knowledge.evidence(Measurements(*measured)))
    return list(np.flatnonzero(floor > 0.9)), list(np.flatnonzero(ceiling < 0.1))


def test_success_vouches_for_easier_cases_and_failure_condemns_harder_ones():
    assert [verdicts(taught(), snr_db) for snr_db in (5, 10, 15)] == [
        ([], [2, 3]),
        ([0, 1], [2, 3]),
        ([0, 1], []),
    ]
    assert [verdicts(taught(propagation=False), snr_db) for snr_db in (5, 10)] == [
        ([], []),
        ([1], [2]),
    ]


def test_eigen_spread_parts_contexts_when_asked():
    assert (
        verdicts(taught(), 10, 20) == verdicts(taught(eigen_spread=True), 10, 4) == ([0, 1], [2, 3])
    )
    assert verdicts(taught(eigen_spread=True), 10, 20) == ([], [])


def test_priors_count_as_trials():
    assert verdicts(taught(priors=(Prior("oth*", successes=20),)), 5) == ([4], [2, 3])


def test_boltzmann_draws_by_its_law():
    figures = simulate(
        8000,
        APART,
        "link.policy=boltzmann",
        "link.options.temperature=0.5",
        radio=FourMethodRadio(lambda _: 40),
    )
    weights = np.exp(np.array([1, 2, 4, 8]) / 8 / 0.5)
    assert [figures["methods"][method.name] / 8000 for method in METHODS] == pytest.approx(
        weights / weights.sum(), abs=0.02
    )


def test_epsilon_greedy_explores_as_often_as_it_is_told():
    figures = simulate(
        4000,
        "link.policy=epsilon-greedy",
        "link.options.epsilon=0.4",
        radio=FourMethodRadio(lambda _: 40),
    )
    assert figures["methods"]["slow"] / 4000 == pytest.approx(0.1, abs=0.015)


@pytest.mark.parametrize("target", [0.03, 0.2])
def test_olla_settles_at_its_target(target):
    figures = simulate(
        6000,
        "link.policy=olla",
        f"link.options.target={target}",
        radio=FourMethodRadio(lambda _: 12),
    )
    assert 1 - figures["psr"] == pytest.approx(target, abs=0.01)


def test_minstrel_climbs_one_rate_an_interval_and_probes_the_next_once_in_each():
    seen = Recorder()
    simulate(2000, "link.policy=minstrel", radio=FourMethodRadio(lambda _: 18), observers=[seen])
    used = [result.method for result in seen.results]
    assert [used[slot] for slot in (40, 110, 160)] == [0, 1, 2]
    assert used[1000:].count(3) == pytest.approx(1000 / 50, abs=1)


@pytest.mark.parametrize("reported", [lambda snr: snr + 6, lambda snr: snr - 6, lambda _: None])
def test_auto_learns_a_radio_with_no_curves_and_a_wrong_snr_or_none(reported):
    figures = simulate(4000, "link.policy=auto", radio=FourMethodRadio(steps, reported=reported))
    assert figures["psr"] >= 0.9
    assert figures["spectral_efficiency"] > 0.85 * (4 + 2) / 2
