import json

import numpy as np
import pytest
from support import plan

from cogradio.engine import Link, Method
from cogradio.engine.errors import InputError
from cogradio.engine.link.constraints.rules import Rule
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


@pytest.mark.parametrize(
    "settings",
    [
        {"rules": [{"snr_below": 10, "ban": ["m3"]}]},
        {"rules": [{"ban": "m3", "max_power": -10}]},
        {"priors": [{"method": "m1", "successes": 5}]},
        {"rules": [{"channel": 915, "max_power_db": -10}]},
        {"theta_min": 90},
        {"half_life": float("nan")},
        {"propagation": 2},
    ],
)
def test_python_is_refused_in_the_words_that_yaml_is(settings):
    with pytest.raises(InputError) as from_yaml:
        plan(f"link={json.dumps(settings).replace('NaN', 'nan')}")
    with pytest.raises(InputError) as from_python:
        link(**settings)
    assert str(from_python.value) == str(from_yaml.value)


def test_python_takes_what_yaml_does_and_its_own_types_too():
    rules = ({"Channel": "915 MHz", "max_power_db": np.float32(-10)}, Rule(ban=("m3",)))
    assert link(policy="AUTO", theta_min="80%", rules=rules).choose(0).power_db == -10


def test_a_rule_on_a_channel_binds_the_link_that_is_on_it(caplog):
    rules = [{"channel": 915e6, "max_power_db": -10}]
    assert link(rules=rules).choose(0).power_db == -10
    assert link(rules=rules, frequency="915 MHz").choose(0).power_db == -10
    assert not caplog.text
    assert link(rules=rules, frequency=868e6).choose(0).power_db == 0
    assert "915 MHz, which is not a channel here" in caplog.text
    with pytest.raises(InputError, match="say which this link is on"):
        link(rules=[*rules, {"channel": 868e6, "max_power_db": -3}])
    with pytest.raises(InputError, match="did you mean 915 MHz"):
        link(rules=rules, frequency=915)
