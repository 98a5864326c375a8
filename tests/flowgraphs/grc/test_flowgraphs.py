"""The example flowgraphs, compiled by grcc and run beside `cogradio run`."""

import json
import re
import runpy
import subprocess
import sys

import pytest
from support import ROOT, cogradio, wait_for

from cogradio.daemon.control.ipc import ask, find_daemon

CONFIG = ROOT / "examples/bridge.yaml"


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    pytest.importorskip("gnuradio.grc", reason="needs grcc")
    folder = tmp_path_factory.mktemp("compiled")
    cogradio("grcc", "-o", folder, *ROOT.glob("examples/gnuradio/*.grc"))
    return folder


def settles_on(log, pattern):
    """Waits until 85 of 100 frames in a row, from now on, arrive by such a method."""

    def passes():
        lines = log.read_text().split("\n")[1:-1] if log.exists() else []
        return [
            frame["outcome"] == "ack" and bool(re.fullmatch(pattern, frame["method"]))
            for frame in map(json.loads, lines)
            if frame["outcome"]
        ]

    first = len(passes())
    wait_for(lambda: len(since := passes()[first:]) >= 100 and sum(since[-100:]) >= 85, 120)


def test_the_stock_modems_modulation_follows_the_snr(compiled, start, tmp_path):
    log = tmp_path / "run.jsonl"
    daemon = start("run", CONFIG, "--log", log, "--set", "link.banned=16qam", "--json")
    graph = runpy.run_path(compiled / "stock_modem.py")["stock_modem"](snr_db=22)
    graph.strobe.set_period(2)
    graph.start()
    try:
        settles_on(log, "qpsk")
        ask(find_daemon(CONFIG), "set", ["banned=[]"], 60)
        # In theory, 90% of 800-bit frames pass from 8.2, 11.2 and 18.1 dB.
        for snr_db, method in ((22, "16qam"), (9.5, "bpsk"), (14, "qpsk")):
            graph.set_snr_db(snr_db)
            settles_on(log, method)
        assert ask(find_daemon(CONFIG), "status", (), 60)["snr_db"] == pytest.approx(14, abs=1.5)
        daemon.terminate()
        assert set(json.loads(daemon.communicate()[0])["methods"]) == {"bpsk", "qpsk", "16qam"}
    finally:
        graph.stop()
        graph.wait()


def test_the_loopback_runs_as_a_program_and_stops_cleanly(
    compiled, start, tmp_path, runtime_folder
):
    log, console = tmp_path / "run.jsonl", tmp_path / "console"
    start("run", CONFIG, "--log", log)
    command = [sys.executable, "-u", compiled / "loopback.py", "--snr-db", "12"]
    with console.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as program:
        try:
            settles_on(log, "siso-16qam-.*")
            reading = re.compile(r"energy_db . (-[\d.]+)")
            wait_for(lambda: reading.search(console.read_text()))
            program.terminate()
            assert program.wait(60) == 0
        finally:
            program.kill()
    # The bursts have a power of 1/64 on 52 of 64 carriers, and a tenth of them is padding.
    assert float(reading.search(console.read_text())[1]) == pytest.approx(-17.4, abs=1)
    assert "Traceback" not in console.read_text()
    assert not (runtime_folder / "bridge").exists()
