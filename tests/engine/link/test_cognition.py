"""Objectives, rules, classifiers, fitted models, searches, cases and meta, on the model radio."""

import json
import os
import sys
import time
from functools import partial

import numpy as np
import pytest
from msgspec import structs
from scipy.special import expit
from support import THREE_CHANNELS, cogradio, plan, wait_for

from cogradio.daemon import worker
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.run_log import RunLog
from cogradio.engine.errors import InputError
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.background import BackgroundJob
from cogradio.engine.link.knowledge.features import Features
from cogradio.engine.link.policies.auto.policy import Auto
from cogradio.engine.link.policies.bayes.classifiers import Classifier
from cogradio.engine.link.policies.neural import Neural
from cogradio.engine.link.policies.tree import Tree
from cogradio.engine.link.settings import PURSUERS
from cogradio.flowgraphs.radio.model import ModelRadio
from cogradio.lab.bench.link.search import SEARCHES, attempt
from cogradio.lab.policy_kit import Bench
from cogradio.lab.reproduce.volos_bayes import trade_offs
from cogradio.lab.training import train

MODEL, STILL, BIASED = "radio.profile=model", "scenario.fading=awgn", "scenario.snr_bias_db=5"
METHODS = plan().setup.capabilities.methods
RATES = np.array([method.rate for method in METHODS])


def bench(*overrides):
    return Bench(plan(MODEL, *overrides))


def true_psr(link, powers_db):
    """[power, method] on a still channel, from the simulator itself."""
    world, beam = link.radio.world, link.radio._beams[0]
    taps = world.channels[0](0.0)
    return expit([world.judge(taps, beam, 10 ** (-db / 10))[1] for db in powers_db])


@pytest.mark.parametrize("policy", PURSUERS[1:])
def test_a_biased_radio_is_learned_under_theta_min(policy):
    link = bench(f"link.policy={policy}", BIASED)
    link.run(1000)
    figures = link.run(600)
    assert figures["psr"] >= 0.88
    assert figures["fraction_of_oracle"] >= 0.85


@pytest.mark.parametrize("policy", ["auto", "bayes", "case-based"])
def test_power_settles_near_the_least_that_holds_the_rate(policy):
    link = bench(f"link.policy={policy}", STILL, BIASED, "link.objective=power", "link.min_rate=3")
    link.run(900)
    figures, powers_db = link.run(400), np.arange(-30, 0, 0.1)
    psr = true_psr(link, powers_db)
    least_db = powers_db[((psr >= 0.9) & (psr * RATES >= 3)).any(axis=1)].min()
    assert figures["powers_db"].mean() == pytest.approx(least_db, abs=1)
    assert figures["psr"] >= 0.88 and figures["spectral_efficiency"] >= 2.95


@pytest.mark.parametrize("objective", ["energy", "mix"])
def test_other_objectives_come_near_their_optimum(objective):
    def merit(delivered, power):
        if objective == "energy":
            return delivered / (power + 0.1)
        return 0.5 * delivered / (psr[0] * RATES).max() + 0.5 * (1 - power)

    link, powers_db = bench(STILL, f"link.objective={objective}"), np.arange(0, -30, -0.1)
    link.run(600)
    figures, psr = link.run(400), true_psr(link, powers_db)
    best = (merit(psr * RATES, 10 ** (powers_db[:, None] / 10)) * (psr >= 0.9)).max()
    ours = merit(figures["spectral_efficiency"], np.mean(10 ** (figures["powers_db"] / 10)))
    assert ours > 0.92 * best


@pytest.mark.parametrize(
    "settings", [["link.policy=gittins"], ["link.objective=power", "link.min_rate=6"]]
)
def test_a_rule_holds_at_the_snr_that_a_frame_is_sent_at(settings):
    link = bench(*settings, "link.rules=[{name: mine, ban: vblast, snr_below_db: 18 dB}]")
    sent = []
    for _ in range(400):
        link.run(1)
        told = link.link.explain()
        is_low = told.snr_db is None or told.snr_db + told.power_db < 18
        sent.append((is_low, told.choice.startswith("vblast")))
        assert "mine" in told.rules or not is_low
    assert (True, True) not in sent and (False, True) in sent


def test_a_cap_on_power_follows_its_channel():
    link = bench("link.rules=[{channel: 915 MHz, max_power_db: -9}, {channel: 1G, ban: stbc}]").link

    def power_on(slot, *channels):
        link.decide(slot, 0.0, channels)
        return link.power_db

    assert link.notices == ["link.rules names 1000 MHz, which is not a channel here"]
    link.renumber([None, 0], [905e6, 915e6])
    assert [power_on(0, 0), power_on(1, 1), power_on(2, 0, 1), power_on(3, 0)] == [0, -9, -9, 0]


def test_a_channels_rule_binds_every_grant_where_a_peer_may_lead_there():
    config, setup = plan(
        *THREE_CHANNELS, "link.rules=[{channel: 915M, max_power_db: -9, only: stbc}]"
    )
    radio = structs.replace(setup.capabilities, has_peer=True)
    link = LinkAdaptation(Auto, config.link, METHODS, np.random.default_rng(0), radio)
    (method,) = link.decide(0, 0.0, [0])
    assert (METHODS[method].mode, link.power_db) == ("stbc", -9)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            ["link.pinned=vblast", "link.rules=[{ban: vblast, snr_below_db: 10}]"],
            "no method.*below 10",
        ),
        (["link.rules=[{snr_below_db: 10}]"], "needs 'ban'"),
        (["link.rules=[{ban: \"__import__('os')\"}]"], "this radio has no"),
        (["link.objective=power"], "min_rate is needed"),
        (["link.objective=power", "link.min_rate=9", "link.banned=vblast"], "top rate is 8"),
        (["link.objective=energy", "link.policy=olla"], "cannot choose power"),
        (["link.policy=meta", "link.options.members=[auto, meta]"], "cannot be a member"),
        (["link.policy=tree", "link.options.model=absent.json"], "cannot read"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        plan(*settings)


def test_a_missing_extra_is_named(monkeypatch):
    for module in ("sklearn", "pymoo"):
        monkeypatch.setitem(sys.modules, module, None)
    for policy, package in (("neural", "scikit-learn"), ("genetic", "pymoo")):
        with pytest.raises(InputError, match=f"pip install {package}"):
            plan(f"link.policy={policy}")
    plan("link.policy=genetic", "link.options.search=ant-colony")


def test_the_classifiers_have_voloss_sizes_and_the_full_one_does_best():
    rows = trade_offs(2).rows
    assert [row["parameters"] for row in rows] == [84152, 30346, 30646, 29254, 28248]
    assert np.argmax([row["spectral efficiency"] for row in rows]) == 0


@pytest.mark.parametrize(
    ("model", "factors"),
    [
        ("naive", "a,b,c"),
        ("semi-naive-a", "ac,b"),
        ("semi-naive-b", "ab,c"),
        ("semi-naive-c", "a,bc"),
    ],
)
def test_a_classifier_is_exact_only_where_its_factors_are_independent(model, factors):
    rng, parts = np.random.default_rng(0), factors.split(",")
    tables = [rng.random((2, 1, *[4] * len(part))) for part in parts]
    independent = np.einsum(",".join(f"sm{part}" for part in parts) + "->smabc", *tables)
    for counts, is_exact in ((independent, True), (rng.random(independent.shape), False)):
        psr = Classifier(model, counts).psr(*np.indices(counts.shape[1:]))
        assert np.allclose(psr, counts[0] / counts.sum(axis=0)) == is_exact


@pytest.mark.parametrize("kind", [Tree, Neural])
def test_a_model_finds_a_threshold_that_is_not_the_published_one(kind):
    rng, features = np.random.default_rng(0), Features(METHODS)
    methods, margins_db = rng.integers(66, size=3000), rng.uniform(-2, 10, 3000)
    rows = features.rows(methods, features.thresholds_db[methods] + margins_db, 10.0)
    truth = expit(2 * (margins_db - 4))
    model = kind.train(features, rows, 1.0 * (rng.random(3000) < truth), 0)
    assert abs(kind.evaluate(model, rows) - truth).mean() < 0.05


@pytest.fixture(scope="module")
def log(tmp_path_factory):
    path, (config, setup) = tmp_path_factory.mktemp("logs") / "run.jsonl", plan(MODEL, BIASED)
    with path.open("wb", buffering=0) as file:
        run_log = RunLog(file, config, setup.capabilities, 0)
        Cycle(config, ModelRadio(setup), 0).run([run_log], 2000)
        run_log.finish()
        file.write(b'{"slot": 2000, "cut sh')
    return path


@pytest.mark.parametrize("policy", ["tree", "neural"])
def test_a_model_from_a_log_is_plain_data_and_works_at_once(policy, log, tmp_path, monkeypatch):
    file, figures = train(policy, [log], 0)
    assert json.loads(file)["policy"] == policy and figures["frames"] > 1950
    (tmp_path / "model.json").write_bytes(file)
    monkeypatch.setitem(sys.modules, "sklearn", None)
    link = bench(f"link.policy={policy}", f"link.options.model={tmp_path}/model.json", BIASED)
    assert link.run(20)["psr"] >= 0.85
    assert link.run(500)["fraction_of_oracle"] > 0.85
    if policy == "tree":
        assert link.link.explain().reason.rpartition("; ")[2] in figures["rules"]
    used = plan(MODEL, f"link.policy={policy}", f"link.options.model={tmp_path}/model.json")
    assert tmp_path / "model.json" in used.input_files  # so that no output may replace it


def test_a_model_file_that_nests_without_end_is_refused(tmp_path):
    (tmp_path / "model").write_text('{"x":' + "[" * 100_000)
    with pytest.raises(InputError, match="is no tree model"):
        Tree.load(tmp_path / "model", METHODS)


def test_a_tree_whose_branches_meet_again_is_refused():
    nodes = Tree.blank(7)["nodes"]
    nodes[:-1, 2] = nodes[:-1, 3] = np.arange(1, len(nodes))  # 2⁶² rules
    with pytest.raises(ValueError, match="two branches"):
        Tree.check({"nodes": nodes}, 7)


def test_training_reads_a_services_segments_once_and_passes_over_a_cut_line(log, tmp_path):
    header, *lines = log.read_text().splitlines(keepends=True)
    header = json.dumps({"service": True} | json.loads(header), separators=(",", ":")) + "\n"
    older, newest = tmp_path / "link.000001.jsonl", tmp_path / "link.jsonl"
    older.write_text("".join([header, *lines[:1900], lines[1900][:50]]))
    newest.write_text("".join([header, *lines[1901:]]))
    for logs in ([newest], [older, newest]):
        assert 1950 < train("tree", logs, 0).figures["frames"] < 2000
    refusal = cogradio("train", newest, "--output", older, "--force", status=2).stderr
    assert "one of the inputs" in refusal


def test_a_model_that_was_trained_again_is_taken_up_by_the_next_change(log, tmp_path):
    (path := tmp_path / "model.json").write_bytes(train("tree", [log], 0).file)
    overrides = "link.policy=tree", f"link.options.model={path}"
    link, settings = bench(*overrides).link, plan(MODEL, *overrides).config.link
    (short := tmp_path / "short.jsonl").write_text("".join(log.read_text().splitlines(True)[:400]))
    path.write_bytes(retrained := train("tree", [short], 0).file)
    link.retune(type(link.policy), settings)()
    assert link.policy.dump(link.policy.model, METHODS) == retrained
    assert "anew" in link.notices[-1]


def test_a_damaged_model_or_log_is_refused(log, tmp_path):
    path, model = tmp_path / "bad.json", json.loads(train("tree", [log], 0).file)
    looping = [[0, 0, 1, 0, 0.5, 9], *model["arrays"]["nodes"][1:]]
    changes = (
        {"policy": "neural"},
        {"methods": []},
        {"arrays": {"nodes": looping}},
        {"arrays": {}},
    )
    for text in ("", "\x80\x04", *(json.dumps(model | change) for change in changes)):
        path.write_text(text)
        with pytest.raises(InputError, match="is no tree model"):
            plan("link.policy=tree", f"link.options.model={path}")
    header, *lines = log.read_text().splitlines(keepends=True)
    for text, message in (
        (lines[0], "not a run log"),
        (header, "needs 200"),
    ):
        path.write_text(text)
        with pytest.raises(InputError, match=message):
            train("tree", [path], 0)


@pytest.mark.parametrize("kind", SEARCHES)
def test_a_search_comes_near_the_exhaustive_answer(kind):
    excess_db = [attempt(kind, seed)[0] for seed in range(7)]
    assert min(excess_db) == 0 and np.median(excess_db) <= 0.5


def test_cases_are_reused_counted_and_recalled():
    link, reborn = (bench("link.policy=case-based", STILL) for _ in range(2))
    link.run(500)
    memory = link.link.memory()
    assert 400 < memory["case-based.cases"][3].sum() <= 500
    reborn.link.recall(memory, 1e6)
    reused = [reborn.run(1) and "a case like" in reborn.link.explain().reason for _ in range(20)]
    assert sum(reused) >= 14
    assert reborn.link.memory()["case-based.cases"][3].sum() > 400


def test_meta_hands_the_link_to_the_better_member():
    link = bench(
        "link.policy=meta", "link.options.members=[rota, auto]", "link.options.explore=0.3"
    )
    link.run(900)
    before = {name: record[..., 0].sum() for name, record in link.link.policy.records.items()}
    link.run(300)
    assert link.link.policy.records["auto"][..., 0].sum() > before["auto"] + 150


def test_a_real_time_errand_runs_aside():
    errand, results = BackgroundJob(worker.submit), []
    errand.start(partial(time.sleep, 0.2))
    errand.collect()
    assert not errand.is_idle
    wait_for(lambda: errand.collect() or errand.is_idle)
    errand.start(os.getpid)
    wait_for(lambda: results.append(errand.collect()) or errand.is_idle)
    assert results[-1] not in (None, os.getpid())
