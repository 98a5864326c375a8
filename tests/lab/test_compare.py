import csv

import numpy as np
import pytest
from distributed import LocalCluster
from scipy import stats
from support import Recorder, cogradio, cogradio_json, read_log, sets, simulate

from cogradio.engine.errors import InputError
from cogradio.lab.compare.comparison import SUITE, Comparison, compare

MODEL = "radio.profile=model"


def test_rows_are_the_means_of_runs_with_students_intervals(config):
    (row,) = compare([config], ["rota"], range(4), 300, [MODEL])
    runs = [simulate(300, MODEL, "link.policy=rota", seed=seed)["psr"] for seed in range(4)]
    assert (row["scenario"], row["psr"]) == ("link", pytest.approx(np.mean(runs)))
    assert row["ci95"]["psr"] == pytest.approx(stats.t.interval(0.95, 3, 0, stats.sem(runs))[1])


def test_policies_meet_identical_channels(config):
    rows = compare([config], ["auto", "thompson"], [5], 400, [MODEL, "scenario.doppler_hz=40"])
    first, second = (row["spectral_efficiency"] / row["fraction_of_oracle"] for row in rows)
    assert first == pytest.approx(second)


def test_tuning_helps_olla_and_auto_still_beats_it():
    (driving,) = (path for path in SUITE if path.stem == "driving")
    rows = compare([driving], ["olla", "olla-tuned", "auto"], [0], 2000, ["link.theta_min=0"])
    fractions = [row["fraction_of_oracle"] for row in rows]
    assert fractions == sorted(set(fractions))


def test_a_configs_options_go_with_its_own_policy_only(config):
    config.write_text("radio: {profile: model}\nlink: {policy: gittins, options: {discount: 0.5}}")
    rows = compare([config], ["gittins", "gittins-nrp", "rota"], [0], 10)
    assert [row["options"].get("discount") for row in rows] == [0.5, 0.9, None]


def test_a_dask_cluster_gives_the_same_rows(config):
    def rows(address):
        found = Comparison([config], ["auto", "rota"], range(2), [MODEL]).run(200, address)
        return [(row["psr"], row["goodput_bps"]) for row in found]

    with LocalCluster(
        n_workers=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
    ) as cluster:
        assert rows(cluster.scheduler_address) == rows(None)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"policies": ["ola"]}, "did you mean 'olla'"),
        ({"overrides": ["link.policy=rota"]}, "set by --policies"),
        ({"sweeps": ["link.options.target=0.1,0.2"]}, "applies to none"),
        ({"sweeps": ["link.theta_min=0.8", "link.theta_min=0.9"]}, "twice"),
        ({"sweeps": ["link.theta_min=0.8", "LINK.theta_min=0.9"]}, "twice"),
        ({"sweeps": [f"link.{key}=" + "1," * 101 for key in "abc"]}, "the most is 1,000,000"),
        ({"sweeps": ["link.theta_min"]}, "KEY=A,B"),
        ({"sweeps": ["link.theta_min=0.9,90"]}, "theta_min: must be"),
        ({"overrides": ["radio.profile=file", "radio.output=x"]}, "simulated radio"),
    ],
)
def test_bad_requests_are_refused_before_any_run(config, arguments, cause):
    with pytest.raises(InputError, match=cause):
        compare([config], **{"policies": ["auto"], "seeds": [0], "slots": 10**9} | arguments)


def test_the_command_writes_a_table_a_csv_and_plots(tmp_path):
    config = tmp_path / "=1+$x$.yaml"
    config.write_text("radio: {profile: model}")
    outputs = [f"--csv={tmp_path}/t.csv", f"--plot={tmp_path}/t.pdf", f"--plot={tmp_path}/t.svg"]
    request = "--policies=auto,olla", "--seeds=2", "--slots=300", "--sweep=link.theta_min=0.8,0.99"
    table = cogradio("compare", config, *request, *outputs).stdout
    assert ("0.8 held" in table, "0.99 missed" in table) == (True, True)
    with (tmp_path / "t.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert [(row["scenario"], row["link.theta_min"]) for row in rows[1:3]] == [
        ("'=1+$x$", "0.8"),
        ("'=1+$x$", "0.99"),
    ]
    assert (tmp_path / "t.pdf").read_bytes().startswith(b"%PDF")
    assert "packet success rate" in (tmp_path / "t.svg").read_text()
    assert "exists" in cogradio("compare", config, *outputs, status=2).stderr


def test_require_sets_the_exit_status(config):
    run = ("run", config, "--slots", 200, *sets(MODEL))
    cogradio(*run, "--require", "psr>=0.9", "--require", "outcomes.fault == 0")
    missed = cogradio(*run, "--require=psr>100%", "--require=collision_rate<0.1", status=1).stderr
    assert "required psr > 1, but it is 0.9" in missed and "has none" in missed
    assert "did you mean 'psr'" in cogradio(*run, "--require", "pst>0", status=2).stderr


def test_a_run_log_serves_as_a_trace_even_if_cut_short(config, tmp_path):
    log, replay = tmp_path / "log", Recorder()
    cogradio("run", config, "--slots", 300, "--log", log, *sets(MODEL))
    original = [line["snr_db"] for line in read_log(log)[1]]
    log.write_bytes(log.read_bytes()[:-40])
    simulate(290, MODEL, f"scenario.trace={log}", observers=[replay])
    snrs_db = [result.measurements.snr_db for result in replay.results]
    assert snrs_db == pytest.approx(original[:290], abs=1)


def test_reproduce_puts_ours_beside_the_published_and_draws(tmp_path):
    (window,) = cogradio_json("reproduce", "window")
    assert [row["ours"] for row in window["rows"]] == [row["published"] for row in window["rows"]]
    psr, returns = cogradio_json("reproduce", "rota", "--seeds", 1, "--plots", tmp_path)
    assert np.mean([row["rota with propagation"] for row in psr["rows"]]) > 0.89
    assert sum(row["rota with propagation"] - row["rota without"] for row in returns["rows"]) > 0
    assert (tmp_path / "rota-psr.pdf").stat().st_size > 1000


def test_an_option_or_a_method_goes_to_the_policies_that_have_it(config):
    overrides = [MODEL, "link.method=stbc-qpsk-1/2"]
    rows = compare([config], ["olla", "fixed"], [0], 10, overrides, ["link.options.target=0.2,0.3"])
    assert [row["options"].get("target") for row in rows] == [0.2, None, 0.3, None]
    assert rows[1]["methods"] == {"stbc-qpsk-1/2": 10}


def test_a_replayed_log_keeps_its_outages(config, tmp_path):
    (tmp_path / "snr.csv").write_text("time_s,snr_db\n0,20\n0.2,-20\n0.4,20\n")
    run = ("run", config, "--slots", 400, "--log", tmp_path / "log")
    original = cogradio_json(*run, *sets(MODEL, "scenario.trace=snr.csv"))
    replayed = simulate(400, MODEL, f"scenario.trace={tmp_path / 'log'}")
    assert replayed["outcomes"]["timeout"] == pytest.approx(original["outcomes"]["timeout"], abs=2)


def test_a_swept_value_may_hold_lists_within_lists(config):
    rules = "[{ban: [vblast, stbc]}, {ban: [qpsk]}]", "[{only: [stbc]}]"
    rows = compare([config], ["olla"], [0], 5, [MODEL], [f"link.rules={','.join(rules)}"])
    modes = [{name.partition("-")[0] for name in row["methods"]} for row in rows]
    assert modes == [{"beamforming"}, {"stbc"}]


def test_a_tuned_row_names_the_options_that_gave_its_figures(config):
    (tuned,) = compare([config], ["minstrel"], [0], 300, [MODEL])
    option = f"link.options.interval_s={tuned['options']['interval_s']}"
    assert simulate(300, MODEL, "link.policy=minstrel", option)["psr"] == tuned["psr"]


def test_not_even_force_writes_a_table_over_a_trace(config, tmp_path):
    trace = tmp_path / "snr.csv"
    trace.write_text("time_s,snr_db\n0,20\n")
    request = "--csv", trace, "--force", *sets(MODEL, "scenario.trace=snr.csv")
    assert "one of the inputs" in cogradio("compare", config, *request, status=2).stderr
