"""What release 0.3.0 stored must open whole in every later release.

Commit fc97438 wrote the files in `0.3.0/`, and they are never made again.

- `link.state`: 300 slots of `link.yaml` with each link policy in turn.
- `run.jsonl` and the three `service` segments: run logs, beside the figures that each run printed.
- `tree.json` and `neural.json`: trained on 4,000 slots of `link.yaml`.
- `1x1` and `2x2`: what a loopback's far node heard at 40 dB.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from support import cogradio, cogradio_json, read_log, sets

from cogradio.daemon.config.plan import load_config
from cogradio.daemon.config.plugins import LINK
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.state import Moment
from cogradio.daemon.state_store import StateStore, learned_on
from cogradio.engine.link.knowledge.features import Features
from cogradio.flowgraphs.radio.model import ModelRadio

LEARNERS = ["auto", "bayes", "case-based", "genetic", "meta", "neural", "olla", "thompson", "tree"]


@pytest.fixture
def stored(tmp_path):
    return Path(shutil.copytree(Path(__file__).with_name("0.3.0"), tmp_path / "stored"))


@pytest.mark.parametrize("policy", LEARNERS)
def test_stored_state_opens_whole(stored, policy, monkeypatch):
    monkeypatch.setattr(Moment, "age_s", lambda _: 0.0)  # forecasts would fade with the file's age
    config, setup = load_config(stored / "link.yaml", [f"link.policy={policy}"])
    radio = ModelRadio(setup)
    cycle = Cycle(config, radio, 0)
    store = StateStore(stored / "link.state")
    store.radio = learned_on(radio)
    assert store.recall(cycle)

    state = store.snapshot(cycle, 0)
    assert state.header.slots == 15 * 300
    written = dict(np.load(stored / "link.state"))
    del written["header"]
    assert state.arrays.keys() == written.keys()
    for key, array in written.items():
        np.testing.assert_allclose(state.arrays[key], array, rtol=1e-6, err_msg=key)


def test_a_run_starts_warm_from_stored_state(stored):
    run = "run", stored / "link.yaml", "--slots", 50, *sets("daemon.state=link.state")
    assert "starting warm, with what 4500 slots taught" in cogradio(*run).stderr
    assert not list(stored.glob("*aside*"))


@pytest.mark.parametrize(("name", "segments"), [("run", 1), ("service", 3)])
def test_a_log_gives_the_figures_of_its_run(stored, name, segments):
    printed = json.loads((stored / f"{name}.figures.json").read_text())
    read = cogradio_json("report", stored / f"{name}.jsonl")
    assert (read["segments"], read["damaged_lines"]) == (segments, 0)
    for key in ("slots", "frames", "outcomes", "methods", "psr", "spectral_efficiency"):
        assert read[key] == pytest.approx(printed[key])


def test_a_log_serves_for_training_and_as_a_trace(stored):
    assert cogradio_json("train", stored / "run.jsonl")["frames"] > 200
    replay = "run", stored / "link.yaml", "--slots", 300, *sets("scenario.trace=run.jsonl")
    assert cogradio_json(*replay)["psr"] > 0.9


# By release 0.3.0, for beamforming-64qam-3/4 at 10, 18, 20 and 30 dB.
PREDICTED = {"tree": [0.0019, 0.9328, 0.9589, 0.9998], "neural": [0.0013, 0.9117, 0.9596, 0.9893]}


@pytest.mark.parametrize("policy", PREDICTED)
def test_a_trained_model_predicts_what_it_did(stored, policy):
    chosen = f"link.policy={policy}", f"link.options.model={policy}.json"
    config, setup = load_config(stored / "link.yaml", chosen)
    methods = setup.capabilities.methods
    names = [method.name for method in methods]
    method = names.index("beamforming-64qam-3/4")
    rows = Features(methods).rows(np.full(4, method), np.array([10.0, 18, 20, 30]), 8.0)
    kind = LINK.load(policy)
    predicted = kind.evaluate(kind.load(config.link.options.model, methods), rows)
    assert predicted.tolist() == pytest.approx(PREDICTED[policy], abs=1e-4)
    assert cogradio_json("run", stored / "link.yaml", "--slots", 300, *sets(*chosen))["psr"] > 0.85


RECORDED = {
    "1x1": ["siso-qpsk-1/2"],
    "2x2": [
        "beamforming-qpsk-1/8",
        "stbc-16qam-3/5",
        "vblast-64qam-3/4",
        "beamforming-256qam-uncoded",
    ],
}


@pytest.mark.parametrize("antennas", RECORDED)
def test_a_recording_decodes(stored, antennas):
    (config := stored / "replay.yaml").write_text(
        f"radio: {{profile: file, antennas: {antennas}, input: {antennas}.sigmf-meta}}"
    )
    cogradio("run", config, "--log", stored / "replay.jsonl")
    _, lines = read_log(stored / "replay.jsonl")
    frames = [(line["method"], line["outcome"]) for line in lines if line["outcome"]]
    assert frames == [(method, "ack") for method in RECORDED[antennas]]
