"""`cogradio ctl` on a plain `cogradio run`."""

import contextlib
import os
import signal
from pathlib import Path

import pytest
from support import cogradio, cogradio_json, read_log, wait_for

from cogradio.daemon.control.ipc import ask, find_daemon
from cogradio.daemon.telemetry.run_log_segments import closed_segments
from cogradio.engine.errors import InputError, RadioError

BAND = """\
radio: {profile: model, allowed_bands: [[900M, 930M]]}
spectrum: {channels: [905M, 910M]}
scenario: {primaries: [{p01: 0, p11: 0, snr_db: 20}, {p01: 1, p11: 1}]}
"""


def status(config):
    return ask(find_daemon(config), "status")


def run_on(config, slots=50):
    """The status, once a daemon is there and has run so many more slots."""
    counts = []

    def has_run():
        with contextlib.suppress(RadioError):
            counts.append(status(config)["slots"])
        return counts and counts[-1] >= counts[0] + slots

    wait_for(has_run)
    return status(config)


def test_tuning(folder, start):
    config = folder / "link.yaml"
    config.write_text(BAND + "daemon: {log: link.jsonl, log_cap_mb: 1e4}")
    assert "no daemon" in cogradio("ctl", config, "status", status=1).stderr
    daemon = start("run", config)
    run_on(config, 300)
    socket = find_daemon(config)
    assert socket.stat().st_mode & 0o777 == 0o600

    assert "until the next reload" in cogradio("ctl", config, "set", "theta_min=80%").stderr
    told = cogradio_json("ctl", config, "status")
    assert (told["policy"], told["theta_min"], told["state"]) == ("auto", 0.8, "running")
    assert (told["overrides"], told["psr"] > 0.5) == ({"link.theta_min": 0.8}, True)
    assert "90% interval" in cogradio("ctl", config, "explain").stdout

    (folder / "bad.py").write_text(
        "from cogradio.engine.spectrum.policies import SpectrumPolicy\n"
        "class Bad(SpectrumPolicy):\n    def rank(self, *_): return [7]\n"
    )
    for setting, cause in {
        "spectrum.collision_limit=2": "collision_limit",
        "radio.sample_rate=1M": "needs a restart",
        "scenario.primaries=[{}, {}]": "needs a restart",
        "spectrum.channels=[905M, 2.4G]": "allowed_bands",
        "spectrum.policy=bad.py:Bad": "ranked",
        "link.banned=*": "no method",
    }.items():
        with pytest.raises(InputError, match=cause):
            ask(socket, "set", ["link.theta_min=0.5", setting])
    assert status(config)["theta_min"] == 0.8

    ask(socket, "set", ["link.policy=fixed", "link.method=vblast-256qam-uncoded"])
    wait_for(lambda: status(config)["theta_min_held"] is False)
    assert "not held" in cogradio("ctl", config, "health", status=1).stdout
    moved = ask(socket, "set", ["policy=auto", "pinned=stbc", "channels=[920M, 905M]"], 300)["slot"]
    top = start("ctl", config, "top")
    assert "stbc" in top.stdout.readline()
    run_on(config, 300)

    config.write_text("radio: [")
    assert "line 1" in cogradio("ctl", config, "reload", status=2).stderr
    config.write_text(BAND + "daemon: {log: link.jsonl, log_cap_mb: 1e4}\nlink: {theta_min: 0.7}")
    back = ask(socket, "reload")["slot"]
    told = run_on(config)
    assert (told["theta_min"], told["overrides"], told["pinned"]) == (0.7, {}, [])
    daemon.terminate()
    assert daemon.wait(20) == 0
    assert not socket.exists()

    assert not closed_segments(folder / "link.jsonl")
    _, lines = read_log(folder / "link.jsonl")
    assert [line["slot"] for line in lines] == list(range(len(lines)))  # none was lost
    sent = [line for line in lines[moved:back] if line["method"]]
    # The primary user that never leaves has stayed on 905 MHz.
    assert {(line["frequency_hz"], line["method"][:4]) for line in sent} == {(920e6, "stbc")}
    assert {line["frequency_hz"] for line in lines[back:] if line["method"]} == {910e6}


def test_mute_survives_a_kill_and_runs_may_share_a_config(folder, start):
    config = folder / "link.yaml"
    config.write_text("radio: {profile: model}")
    daemon = start("run", config)
    run_on(config)
    cogradio("ctl", config, "mute")
    frames = run_on(config)["frames"]
    assert run_on(config)["frames"] == frames
    assert ask(find_daemon(config), "health")["problems"] == ["muted"]
    daemon.kill()
    daemon.wait()

    start("run", config)
    other = start("run", config)
    assert "muted" in other.stderr.readline()

    def refusal():
        try:
            find_daemon(config)
        except (InputError, RadioError) as error:
            return str(error)

    wait_for(lambda: "2 daemons" in (refusal() or ""))
    other.kill()
    other.wait()
    assert run_on(config)["frames"] == 0
    ask(find_daemon(config), "unmute")
    assert run_on(config)["frames"] > 0
    assert not list(folder.rglob("*.muted"))


def test_a_run_without_a_limit_replaces_its_radio_and_keeps_its_channels(folder, start):
    config = folder / "link.yaml"
    config.write_text(BAND.replace("model", "loopback") + "daemon: {state: learned}")
    daemon = start("run", config, "--log", folder / "log")
    run_on(config)
    assert "in use by another daemon" in cogradio("run", config, status=2).stderr
    moved = ask(find_daemon(config), "set", ["spectrum.channels=[905M, 915M, 925M]"], 300)["slot"]
    run_on(config)
    child = int(Path(f"/proc/{daemon.pid}/task/{daemon.pid}/children").read_text())
    os.kill(child, signal.SIGKILL)
    wait_for(lambda: status(config)["rejoins"] == 1)
    assert "SIGKILL" in run_on(config, 100)["notices"][0]
    daemon.terminate()
    assert daemon.wait(20) == 0
    lines = [line for line in read_log(folder / "log")[1] if line["slot"] >= moved]
    assert [line["time_s"] for line in lines] == sorted(line["time_s"] for line in lines)
    assert {line["frequency_hz"] for line in lines if line["method"]} <= {915e6, 925e6}
    assert any(line["outcome"] == "ack" for line in lines[-100:])


def test_channels_can_be_changed_while_the_radio_is_away(folder, start):
    config = folder / "link.yaml"
    config.write_text("radio: {profile: loopback, endpoint: ipc://radio}\nspectrum: {}")
    start("run", config, "--log", folder / "log")
    run_on(config, 0)
    assert ask(find_daemon(config), "set", ["channels=[905M, 910M]"], 20)["changes"]
    start("radio", config)
    run_on(config, 200)
    wait_for(lambda: "910000000" in (folder / "log").read_text().partition("\n")[2])
