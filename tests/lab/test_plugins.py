import json
import subprocess
import sys

import pytest
from support import COGRADIO, ROOT, cogradio_json, plan, sets

from cogradio.engine.errors import InputError
from cogradio.engine.link.settings import LINK_POLICIES
from cogradio.engine.policies import PolicyError
from cogradio.engine.spectrum.settings import SPECTRUM_POLICIES
from cogradio.lab.policy_kit import check_link_policy, check_spectrum_policy

EXAMPLE = f"{ROOT}/examples/arf.py:Arf"
PLUGINS = """
import dataclasses, random
from typing import Annotated, Literal
from msgspec import Meta
from cogradio.engine.link.policy import LinkPolicy
from cogradio.engine.spectrum.policies import SpectrumPolicy

class Raises(LinkPolicy):
    def choose(self, situation):
        raise OSError("my own mistake")

class Nonsense(LinkPolicy):
    def choose(self, situation):
        return -1

class Unseeded(LinkPolicy):
    def choose(self, situation):
        return random.randrange(len(self.methods))

class Timid(LinkPolicy):
    def choose(self, situation):
        return 0

class Leaves(LinkPolicy):
    def choose(self, situation):
        raise SystemExit(0)

class Chatty(LinkPolicy):
    @dataclasses.dataclass
    class Options:
        method: Annotated[int, Meta(ge=0, description="its number")] = 0
        bound: Literal["UCB", "KL"] = "UCB"
        depth: Literal[1, 2] = 1
        weights: list[float] | None = None

    def choose(self, situation):
        print("choosing")
        return self.options.method

class InTurn(SpectrumPolicy):
    def rank(self, slot, knowledge):
        return [(slot + n) % self.channels for n in range(self.channels)]

class Forgetful(SpectrumPolicy):
    def rank(self, slot, knowledge):
        return [0]
"""


@pytest.fixture
def mine(tmp_path):
    (tmp_path / "mine.py").write_text(PLUGINS)
    return tmp_path / "mine.py"


@pytest.mark.parametrize("policy", [*(name for name in LINK_POLICIES if name != "fixed"), EXAMPLE])
def test_our_link_policies_pass_the_kit(policy):
    check_link_policy(policy)


def test_spectrum_policies_pass_the_kit(mine):
    for policy in (*SPECTRUM_POLICIES, f"{mine}:InTurn"):
        check_spectrum_policy(policy)
    with pytest.raises(PolicyError, match="not each of the channels"):
        check_spectrum_policy(f"{mine}:Forgetful")


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Raises", "own mistake"),
        ("Nonsense", "chose -1"),
        ("Leaves", "SystemExit"),
        ("Unseeded", "two results"),
        ("Timid", "returned only"),
    ],
)
def test_the_kit_catches_bad_link_policies(mine, name, cause):
    with pytest.raises(PolicyError, match=cause):
        check_link_policy(f"{mine}:{name}")


def test_options_and_names_are_validated(mine):
    config, _ = plan(f"link.policy={EXAMPLE}", "link.options.up_after=3")
    assert config.link.options.up_after == 3
    for overrides, cause in (
        ((f"link.policy={EXAMPLE}", "link.options.up_after=0"), "up_after: must be at least 1"),
        ((f"link.policy={mine}:InTurn",), "not a subclass"),
        (("link.policy=absent.py:Mine",), "no Python file"),
    ):
        with pytest.raises(InputError, match=cause):
            plan(*overrides)


def test_an_entry_point_is_found(mine, tmp_path, monkeypatch):
    (info := tmp_path / "mine-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[cogradio.spectrum_policies]\nin-turn = mine:InTurn\n")
    monkeypatch.syspath_prepend(tmp_path)
    check_spectrum_policy("in-turn")
    assert sys.modules.pop("mine")


def test_a_plugin_that_raises_fails_its_own_run_with_its_traceback(mine, config):
    def cogradio(*arguments):
        done = subprocess.run(
            [*COGRADIO, *arguments, "--slots", "50", *sets("radio.profile=model")],
            capture_output=True,
            text=True,
            cwd=mine.parent,
        )
        assert done.returncode == 1
        assert 'mine.py", line 10, in choose' in done.stderr
        return done.stdout

    cogradio("run", config, *sets("link.policy=mine.py:Raises"))
    policies = "mine.py:Raises,mine.py:Timid,mine.py:InTurn"
    rows = json.loads(cogradio("compare", config, "--policies", policies, "--seeds", "1", "--json"))
    assert ["error" in row for row in rows] == [True, False, False]


def test_a_plugins_options_reach_it_in_run_and_compare_and_its_prints_stay_out_of_json(
    mine, tmp_path
):
    (config := tmp_path / "configs" / "c.yaml").parent.mkdir()
    options = "{method: 5, bound: KL, depth: 2, weights: [1, 2.5]}"
    config.write_text(
        f"radio: {{profile: model}}\nlink: {{policy: '../mine.py:Chatty', options: {options}}}"
    )
    assert cogradio_json("run", config, "--slots", 5)["methods"] == {"beamforming-qpsk-2/3": 5}
    request = "--policies", f"{mine}:Chatty,{EXAMPLE}", "--slots", 5, "--seeds", 1
    row, example = cogradio_json("compare", config, *request)
    assert row["options"] == {"method": 5, "bound": "KL", "depth": 2, "weights": [1, 2.5]}
    assert (row["methods"], example["options"]) == ({"beamforming-qpsk-2/3": 5}, {"up_after": 10})
