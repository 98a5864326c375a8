"""Plug-ins that are set on a running link."""

import contextlib

import pytest
from support import read_log, wait_for

from cogradio.daemon.control.ipc import ask, find_daemon
from cogradio.engine.errors import RadioError
from cogradio.engine.policies import PolicyError
from cogradio.lab.policy_kit import check_link_policy

LINK = """\
radio: {profile: model}
link: {policy: rota, options: {window: 200}}
spectrum: {policy: myopic, channels: [905M, 910M]}
scenario: {feedback_delay: 3}
daemon: {grants_in_flight: 4, log: link.jsonl, log_cap_mb: 1e4, state: link.state}
"""
PLUGINS = """\
from cogradio.engine.link.policy import LinkPolicy
from cogradio.engine.spectrum.policies import SpectrumPolicy

class Bookkeeper(LinkPolicy):
    def choose(self, situation):
        vars(self).setdefault("open", set()).add(situation.slot)
        return 4
    def learn(self, result):
        self.open.remove(result.slot)

class Heir(Bookkeeper):
    holds_theta_min = True
    def inherit(self, former):
        self.open = None

class FailsToChoose(LinkPolicy):
    calls = 0
    def choose(self, situation):
        self.calls += 1
        return 1 // (self.calls < 30)
    def lasting(self):
        assert self.calls < 30
        return {}

class FailsToLearn(Bookkeeper):
    calls = 0
    def learn(self, result):
        self.calls += 1
        assert self.calls < 30

class FailsInPower(LinkPolicy):
    calls = 0
    def choose(self, situation):
        self.calls += 1
        situation.power_db = 0 if self.calls < 30 else None
        return 0

class FailsToRenumber(Bookkeeper):
    def renumber(self, moves):
        raise KeyError

class FailsToRank(SpectrumPolicy):
    calls = 0
    def rank(self, slot, knowledge):
        self.calls += 1
        return [0, 1] if self.calls < 30 else [0]
"""


@pytest.fixture
def config(folder):
    (folder / "mine.py").write_text(PLUGINS)
    (folder / "link.yaml").write_text(LINK)
    return folder / "link.yaml"


def running(config):
    """A function that sends the daemon a command, once it runs."""

    def is_running():
        with contextlib.suppress(RadioError):
            return ask(find_daemon(config), "status")["slots"] > 20

    wait_for(is_running)
    return lambda command, *settings: ask(find_daemon(config), command, settings, 60)


def test_a_plugin_hears_only_of_its_own_frames(config, start):
    start("run", config)
    ctl = running(config)
    slot = ctl("set", "link.policy=mine.py:Bookkeeper")["slot"]
    wait_for(lambda: ctl("status")["slots"] > slot + 100)
    assert ctl("status")["policy"].endswith("Bookkeeper")
    assert not ctl("status")["notices"]


@pytest.mark.parametrize(
    "setting",
    [
        "link.policy=mine.py:FailsToChoose",
        "link.policy=mine.py:FailsToLearn",
        "link.policy=mine.py:FailsInPower",
        "spectrum.policy=mine.py:FailsToRank",
    ],
)
def test_the_former_policy_takes_over_from_a_plugin_that_fails(config, start, setting):
    daemon = start("run", config)
    ctl = running(config)
    ctl("set", setting, "theta_min=0.8")
    wait_for(lambda: ctl("status")["notices"])
    status = ctl("status")
    assert setting.rpartition(":")[2] in status["notices"][0]
    assert (status["policy"], status["spectrum_policy"]) == ("rota", "myopic")
    assert status["overrides"] == {"link.theta_min": 0.8}
    wait_for(lambda: ctl("status")["slots"] > status["slots"] + 100)
    assert ctl("set", "theta_min=0.7")["changes"] == {"link.theta_min": 0.7}
    assert ctl("save")["stored_slots"] > status["slots"]

    daemon.terminate()
    assert daemon.wait() == 0
    _, lines = read_log(config.with_suffix(".jsonl"))
    assert [line["slot"] for line in lines] == list(range(len(lines)))
    key = setting.partition("=")[0]
    policies = [line["changes"][key] for line in lines if key in line.get("changes", {})]
    assert policies[1] in ("rota", "myopic")


def test_the_default_takes_over_if_the_former_policy_is_ruled_out(config, start):
    start("run", config)
    ctl = running(config)
    ctl("set", "policy=fixed", "method=vblast-qpsk-1/2")
    ctl("set", "policy=mine.py:FailsToChoose", "banned=vblast")
    wait_for(lambda: ctl("status")["notices"])
    assert (ctl("status")["policy"], ctl("status")["banned"]) == ("auto", "vblast")


@pytest.mark.parametrize("is_active", [True, False])
def test_new_channels_apply_whole_though_a_plugin_cannot_follow_them(config, start, is_active):
    start("run", config)
    ctl = running(config)
    ctl("set", "policy=mine.py:FailsToRenumber")
    if not is_active:
        ctl("set", "policy=rota")
    slot = ctl("set", "channels=[930M]")["slot"]
    wait_for(lambda: ctl("status")["slots"] > slot + 100)
    status = ctl("status")
    assert (status["policy"], status["channels_hz"]) == ("rota", [930e6])
    assert "FailsToRenumber" in status["notices"][0]


def test_a_run_with_a_limit_fails_with_its_plugin(config, start):
    daemon = start("run", config, "--slots", 10**9)
    running(config)("set", "policy=mine.py:FailsToChoose")
    assert daemon.wait(60) == 1


def test_the_kit_finds_what_only_a_live_change_brings_out(config):
    with pytest.raises(PolicyError, match="NoneType"):
        check_link_policy(f"{config.with_name('mine.py')}:Heir")
