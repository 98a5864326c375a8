import io
import json
import subprocess
import sys
import time

import pytest
from rich.console import Console
from rich.live import Live
from support import THREE_CHANNELS, cogradio, cogradio_json, plan, sets, simulate
from typer import Exit

from cogradio.cli import bench, demo
from cogradio.cli.view import LinkView
from cogradio.engine.errors import RadioError
from cogradio.lab.bench import suites
from cogradio.lab.bench.harness.result import Row


@pytest.mark.parametrize("command", ["run", "radio", "check"])
def test_bad_input_exits_2_with_one_line(config, command):
    done = cogradio(command, config, *sets("link.theta_min=90"), status=2)
    assert (done.stdout, done.stderr.count("\n")) == ("", 1)
    assert "theta_min" in done.stderr


def test_check_prints_the_resolved_config(config):
    assert cogradio_json("check", config)["radio"]["sample_rate"] == 5e6


def test_check_loads_nothing_that_is_slow_to_import(config):
    command = [sys.executable, "-X", "importtime", "-m", "cogradio.cli", "check", config]
    done = subprocess.run([*command, *sets(*THREE_CHANNELS)], capture_output=True, text=True)
    loaded = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert done.returncode == 0 and "numpy" in loaded
    assert not loaded & {"scipy", "numba", "matplotlib", "gnuradio"}


def test_methods():
    methods = cogradio_json("methods")
    assert len({method["name"] for method in methods}) == 66
    assert {"name": "vblast-256qam-uncoded", "mode": "vblast", "rate": 16} in methods


def test_bench_gives_a_ratio_of_two_measurements():
    (row,) = cogradio_json("bench", "viterbi")
    assert row["ratio"] == pytest.approx(row["ours"] / row["peer"])
    assert "did you mean 'modem'" in cogradio("bench", "modm", status=2).stderr


def test_a_benchmark_that_cannot_run_loses_no_other(monkeypatch, capsys, caplog):
    def run(name, _view):
        if name == "detector":
            raise RadioError("its peer is missing")
        return [Row.less(name, 2, 3, 1, "µs")]

    monkeypatch.setattr(suites, "run_benchmark", run)
    with pytest.raises(Exit) as ended:
        bench.bench("spectrum", as_json=True)
    (row,) = json.loads(capsys.readouterr().out)
    assert (row["name"], row["ratio"], ended.value.exit_code) == ("ranking", 1.5, 1)
    assert "detector was not measured: its peer is missing" in caplog.text


def test_check_warns_of_a_log_that_run_could_not_write(config):
    done = cogradio("check", config, "--set", "daemon.log=absent/link.jsonl")
    assert "link.jsonl: no such folder" in done.stderr


def test_the_demo_prints_plain_lines_without_a_terminal():
    output = cogradio("demo").stdout
    lines = [line for line in output.splitlines() if "SNR" in line]
    assert "\x1b" not in output
    assert len({line.split()[5] for line in lines}) > 3  # the method changes with the channel


def test_the_demo_runs_without_gnu_radio(monkeypatch, capsys):
    monkeypatch.setattr(demo, "find_spec", lambda _: None)
    monkeypatch.setattr(demo, "_DURATION_S", 1.0)
    demo.demo(as_json=True)
    assert json.loads(capsys.readouterr().out)["outcomes"]["ack"] > 0


def test_the_live_view_shows_the_link(monkeypatch):
    ticks = iter(range(10**6))
    monkeypatch.setattr(time, "monotonic", lambda: next(ticks))
    config, setup = plan(*THREE_CHANNELS)
    console = Console(file=io.StringIO(), width=80)
    with Live(console=console, auto_refresh=False) as live:
        simulate(50, *THREE_CHANNELS, observers=[LinkView(config.link, setup.capabilities, live)])
    for word in ("SNR", "method", "θ_min 0.9", "Mbit/s", "910 MHz", "read busy"):
        assert word in console.file.getvalue()
