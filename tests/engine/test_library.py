import numpy as np
import pytest

from cogradio.engine import Link, Method
from cogradio.engine.errors import InputError
from cogradio.engine.link.settings import LINK_POLICIES

METHODS = [Method(f"m{n}", "single", 2**n, n) for n in range(4)]


def link(**settings):
    return Link(METHODS, np.random.default_rng(0), **settings)


@pytest.mark.parametrize("policy", sorted(LINK_POLICIES.keys() - {"fixed", "tree", "neural"}))
def test_a_policy_finds_the_fastest_method_that_works_from_late_feedback(policy):
    learner, sent = link(policy=policy), []
    for n in range(600):
        sent.append(learner.choose(n / 100))
        if n % 2:
            for frame in sent[:-3:-1]:
                learner.learn(frame, "ack" if frame.method.rate < 8 else "nack", snr_db=20)
    assert sum(frame.method.name == "m2" for frame in sent[-200:]) > 120


def test_settings_are_those_of_a_config():
    assert link(policy="fixed", method="m1").choose(0).method is METHODS[1]
    assert link(rules=[{"max_power_db": -6}]).choose(0).power_db == -6


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"policy": "rotta"}, "did you mean 'rota'"),
        ({"theta": 0.9}, "did you mean 'theta_min'"),
        ({"theta_min": 1.5}, "theta_min"),
        ({"options": {"curvs": False}}, "did you mean 'curves'"),
        ({"policy": "fixed"}, "method is needed"),
    ],
)
def test_bad_settings_are_named(settings, cause):
    with pytest.raises(InputError, match=cause):
        link(**settings)


def test_a_truth_value_is_no_outcome():
    learner = link()
    with pytest.raises(InputError, match="not True"):
        learner.learn(learner.choose(0), True)
