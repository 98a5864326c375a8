import math
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from msgspec import structs
from support import THREE_CHANNELS, plan

from cogradio.daemon.cycle import Cycle
from cogradio.daemon.session import run_session
from cogradio.daemon.state import Moment, read_state, write_state
from cogradio.daemon.state_store import StateStore, learned_on
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.lab.bench.resilience.warm_start import trial

MODEL = "radio.profile=model"
# From 500 slots of these settings. It is never made again: every release must open it.
VERSION_1 = Path(__file__).with_name("version-1.state")
OF_VERSION_1 = ("radio.antennas=1x1", "scenario.snr_bias_db=5", "spectrum.channels=[915M]")


def run(path, *overrides, slots=100):
    run_session(plan(MODEL, f"daemon.state={path}", *overrides), slots)
    return read_state(path)


def restarted(path, *overrides):
    config, setup = plan(MODEL, *overrides)
    radio, store = ModelRadio(setup), StateStore(path)
    cycle, store.radio = Cycle(config, radio, 0), learned_on(radio)
    return cycle, store.recall(cycle)


def test_version_1_opens(tmp_path):
    cycle, is_warm = restarted(Path(shutil.copy(VERSION_1, tmp_path)), *OF_VERSION_1)
    assert is_warm
    assert VERSION_1.name in {each.name for each in tmp_path.iterdir()}  # nothing was set aside
    assert 400 < cycle.link.knowledge.counts.sum() <= 500
    assert cycle.spectrum.knowledge.counts.sum() == 500


_TRIALS = {"trials": (4096, 8), "seen": (), "fitted_to": ()}
_AUTO = {
    "published": (), "offsets": (43,), "covariance": (43, 43), "ceilings": (22, 5), "blurs": (3, 5),
    "change": (2,), "weights": (14, 4, 52), "covariances": (14, 52, 52), "errors": (14, 4, 2),
    "level": (4, 2),
}  # fmt: skip
SHAPES_IN_VERSION_1 = {
    "auto": _AUTO,
    "genetic": _AUTO,
    "case-based": _AUTO | {"channels": (4, 2048), "cases": (7, 2048)},
    "bayes": {"counts": (2, 3, 51, 25, 22)},
    "tree": _TRIALS | {"nodes": (63, 6)},
    "neural": _TRIALS | {"hidden": (8, 12), "output": (13, 1)},
    "olla": {"offsets": (3,)},
    "thompson": {"counts": (2, 66)},
}
SHAPES_IN_VERSION_1["meta"] = {
    f"{member}.{key}": shape
    for member in ("auto", "bayes", "olla")
    for key, shape in (SHAPES_IN_VERSION_1[member] | {"record": (4, 3, 3)}).items()
}


@pytest.mark.parametrize("policy", SHAPES_IN_VERSION_1)
def test_each_policy_keeps_the_arrays_of_version_1(tmp_path, policy):
    cycle, _ = restarted(tmp_path / "none", f"link.policy={policy}")
    shapes = {key: array.shape for key, array in cycle.link.policy.lasting().items()}
    assert shapes == SHAPES_IN_VERSION_1[policy]


@pytest.mark.parametrize("spoil", [np.zeros_like, lambda array: array.astype(str)])
def test_a_start_with_a_damaged_spectrum_says_what_the_link_learned(tmp_path, caplog, spoil):
    state = run(tmp_path / "state", *THREE_CHANNELS)
    state.arrays["spectrum/posterior"] = spoil(state.arrays["spectrum/posterior"])
    write_state(tmp_path / "state", state)
    with caplog.at_level("INFO"):
        assert run(tmp_path / "state", *THREE_CHANNELS).header.slots == 200
    assert "what 100 slots taught" in caplog.text


def test_runs_add_up_and_carry_what_they_have_no_use_for(tmp_path):
    first = run(tmp_path / "state", *THREE_CHANNELS)
    second = run(tmp_path / "state")
    assert (first.header.slots, second.header.slots) == (100, 200)
    assert second.arrays["link/counts"].sum() == first.arrays["link/counts"].sum() + 100
    for key in filter(lambda key: key.startswith("spectrum/"), first.arrays):
        assert np.array_equal(first.arrays[key], second.arrays[key])
    assert [each.name for each in tmp_path.iterdir()] == ["state"]


def test_a_biased_radio_does_as_well_after_a_restart(tmp_path):
    trials = [trial(seed, tmp_path / f"{seed}") for seed in range(3)]
    unbroken, warm, cold = np.mean(trials, axis=0)
    assert warm > unbroken - 0.03
    assert warm > cold + 0.03


@pytest.mark.parametrize("flaw", ["cut", "empty", "text", "newer", "nan", "other radio"])
def test_a_file_that_cannot_be_used_is_kept_aside_and_named(tmp_path, caplog, flaw):
    path, earlier = tmp_path / "state", tmp_path / "state.aside-1"
    state = run(path, "radio.sample_rate=1M" if flaw == "other radio" else MODEL)
    if flaw == "newer":
        write_state(path, state._replace(header=structs.replace(state.header, version=2)))
    elif flaw == "nan":
        state.arrays["link/counts"].flat[0] = math.nan
        write_state(path, state)
    elif flaw != "other radio":
        path.write_bytes({"cut": path.read_bytes()[:-30], "empty": b"", "text": b"notes"}[flaw])
    before = path.read_bytes()
    earlier.write_text("kept")
    assert run(path).header.slots == 100
    assert (earlier.read_text(), (tmp_path / "state.aside-2").read_bytes()) == ("kept", before)
    assert "state.aside-2" in caplog.text


def test_no_flipped_bit_changes_an_array_unseen(tmp_path):
    rng, whole, path = random.Random(0), read_state(VERSION_1), tmp_path / "state"
    refused = 0
    for _ in range(100):
        data = bytearray(VERSION_1.read_bytes())
        data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        path.write_bytes(data)
        try:
            header, arrays = read_state(path)
        except ValueError:
            refused += 1
            continue
        assert header == whole.header
        assert all(np.array_equal(each, whole.arrays[key]) for key, each in arrays.items())
    assert refused > 50


def test_downtime_goes_by_the_boot_clock():
    now = Moment.now()
    assert 60 <= Moment(now.boot, now.uptime_s - 60).age_s() < 600
    assert Moment("an earlier boot", now.uptime_s).age_s() == math.inf
