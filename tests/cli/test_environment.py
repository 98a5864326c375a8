"""Commands in unusual surroundings, and with unusual arguments."""

import contextlib
import json
import os
import shutil
import subprocess

import pytest
from support import COGRADIO, ROOT, cogradio, cogradio_json, read_log, sets, wait_for

from cogradio.daemon.control.ipc import find_daemon
from cogradio.engine.errors import RadioError

MODEL = sets("radio.profile=model")
LATIN_1 = os.fsdecode(b"caf\xe9")


@pytest.mark.parametrize(
    ("redirection", "status", "message"),
    [(">&-", 0, ""), ("<&- >&- 2>&-", 0, ""), (">/dev/full", 1, "No space left"), ("| :", 0, "")],
)
def test_a_standard_output_that_takes_nothing(config, tmp_path, redirection, status, message):
    run = *COGRADIO, "run", config, "--slots", "5", "--log", tmp_path / "log"
    done = subprocess.run(
        ["sh", "-c", f'"$@" {redirection}', "sh", *run], capture_output=True, text=True
    )
    assert done.returncode == status
    lines = [line for line in done.stderr.splitlines() if "compiling the modem" not in line]
    assert len(lines) == bool(message)
    assert message in done.stderr
    assert len(read_log(tmp_path / "log")[1]) == 5


@pytest.mark.parametrize("name", ["t" * 100, LATIN_1], ids=["long", "latin-1"])
def test_a_temporary_folder_that_can_hold_no_socket(config, tmp_path, monkeypatch, name):
    (tmp_path / name).mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / name))
    assert "ctl" not in cogradio("run", config, "--slots", 5).stderr


def test_names_in_latin_1(tmp_path, start):
    (folder := tmp_path / LATIN_1).mkdir()
    shutil.copy(ROOT / "examples/arf.py", folder)
    (config := folder / f"{LATIN_1}.yaml").write_text(
        "radio: {profile: loopback}\nlink: {policy: 'arf.py:Arf'}"
    )
    log = folder / f"{LATIN_1}.jsonl"
    cogradio("check", config)
    cogradio("run", config, "--slots", 20, "--log", log, *sets("radio.record=air"))
    assert cogradio_json("report", log, "--output", folder / "page.html")["slots"] == 20
    shutil.copy(folder / "air.sigmf-data", raw := folder / f"{LATIN_1}_915M_5000k.cf32")
    cogradio("sense", raw, "--plot", folder / "band.png")
    outputs = "--csv", folder / "table.csv", "--plot", folder / "plot.png"
    cogradio("compare", config, "--policies", "olla", "--seeds", 1, "--slots", 20, *MODEL, *outputs)

    def is_up():
        with contextlib.suppress(RadioError):
            return find_daemon(config)

    start("run", config, *MODEL)
    wait_for(is_up)
    assert cogradio_json("ctl", config, "set", "policy=olla")["changes"]["link.policy"] == "olla"
    assert "caf?" in json.dumps(cogradio_json("ctl", config, "reload"))


@pytest.mark.parametrize(
    "arguments", [("compare", "--seeds"), ("compare", "--slots"), ("reproduce", "--seeds")]
)
def test_a_huge_count_is_refused(arguments):
    assert "Invalid value for" in cogradio(*arguments, "9" * 23, status=2).stderr


def test_a_duration_takes_a_unit(config):
    figures = cogradio_json("run", config, *MODEL, "--duration", "0.01min")
    assert figures["radio_time_s"] == pytest.approx(0.6, abs=0.002)
    assert "above 0" in cogradio("run", config, "--duration", 0, status=2).stderr


def test_the_version_is_the_packages():
    version = cogradio("--version").stdout.removeprefix("cogradio ").strip()
    assert f'version = "{version}"' in (ROOT / "pyproject.toml").read_text()


def test_gnu_radio_for_another_numpy_is_named_in_one_line(config, tmp_path, monkeypatch):
    """The package stands in for Debian's under NumPy 2, and prints what NumPy then does."""
    (tmp_path / "gnuradio").mkdir()
    (tmp_path / "gnuradio/__init__.py").write_text(
        "import sys\n"
        "print('A module that was compiled using NumPy 1.x cannot be run in', file=sys.stderr)\n"
        "raise ImportError('initialization failed')"
    )
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (line,) = cogradio("run", config, "--slots", 5, status=1).stderr.splitlines()
    assert "pip install 'numpy<2'" in line
