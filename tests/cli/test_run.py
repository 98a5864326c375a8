"""`cogradio run` as a user meets it: two processes, and the real flowgraph."""

import os
import signal
from pathlib import Path

import pytest
from support import (
    THREE_CHANNELS,
    cogradio,
    cogradio_json,
    read_log,
    sets,
    shared_file,
    simulate,
    wait_for,
)


def is_running(pid):
    try:
        return "zombie" not in Path(f"/proc/{pid}/status").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def running(config, tmp_path, start):
    """A daemon that is under way, its radio's process id, and that radio's private folder."""
    log = tmp_path / "log"
    daemon = start("run", config, "--log", log, "--slots", 10**9)
    wait_for(lambda: log.exists() and log.read_text().count("\n") > 20)
    radio = int(Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text())
    return daemon, radio, Path(f"/proc/{radio}/cwd").resolve()


def test_rota_on_the_measured_channel(config):
    trace = shared_file("data/csi_intel5300_outdoor_fading.npz")
    figures = cogradio_json(
        "run", config, "--slots", 2000, *sets("link.policy=rota", f"scenario.trace={trace}")
    )
    assert figures["psr"] >= 0.89
    assert figures["spectral_efficiency"] >= 4.4


def test_the_seed_alone_decides_the_result(config):
    settings = (*THREE_CHANNELS, "daemon.grants_in_flight=4")
    runs = [cogradio_json("run", config, "--slots", 300, "--seed", 7, *sets(*settings))]
    runs += [simulate(300, *settings, seed=seed) for seed in (7, 8)]
    for figures in runs:
        del figures["slots_per_second"]
    assert runs[0] == runs[1] != runs[2]


def test_the_log_agrees_with_the_figures_and_is_never_overwritten_unasked(config, tmp_path):
    log = tmp_path / "log"
    figures = cogradio_json("run", config, "--duration", 0.2, "--seed", 3, "--log", log)
    header, lines = read_log(log)
    assert (header["format_version"], header["seed"], header["config"]["link"]["theta_min"]) == (
        1,
        3,
        0.9,
    )
    assert "gnuradio" in header["software"]
    assert figures["radio_time_s"] == pytest.approx(0.2, abs=0.002)
    acked = [line for line in lines if line["outcome"] == "ack"]
    assert figures["psr"] == len(acked) / len(lines)
    assert (
        figures["goodput_bps"]
        == 8 * sum(line["payload_bytes"] for line in acked) / figures["radio_time_s"]
    )

    assert "--force" in cogradio("run", config, "--slots", 1, "--log", log, status=2).stderr
    assert read_log(log)[1] == lines
    cogradio("run", config, "--slots", 1, "--log", log, "--force")
    assert len(read_log(log)[1]) == 1


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
def test_ending_the_daemon_leaves_nothing(running, stop):
    daemon, radio, folder = running
    assert "gnuradio" not in Path(f"/proc/{daemon.pid}/maps").read_text()
    daemon.send_signal(stop)
    output, errors = daemon.communicate(timeout=20)
    wait_for(lambda: not is_running(radio), 20)
    assert not folder.exists()
    if stop != signal.SIGKILL:
        assert (daemon.returncode, errors) == (0, "")
        assert "packet success rate" in output


def test_the_radios_death_ends_a_run_that_has_a_limit(running):
    daemon, radio, folder = running
    os.kill(radio, signal.SIGKILL)
    assert "SIGKILL" in daemon.communicate(timeout=20)[1]
    assert daemon.returncode == 1
    assert not folder.exists()
