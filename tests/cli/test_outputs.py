"""Outputs on a full disk, and outputs that two commands want."""

import os
import resource
import subprocess

import pytest
from support import COGRADIO, ROOT, cogradio, read_log, sets, wait_for

MODEL = sets("radio.profile=model")
COMPARE = "compare", ROOT / "examples/fading.yaml", *MODEL, "--policies", "olla", "--seeds", 1
LOG = ROOT / "tests/released/0.3.0/run.jsonl"


def on_a_full_disk(*arguments, room=0):
    """A limit on the size of files stands in for it. Returns the messages."""
    done = subprocess.run(
        [*COGRADIO, *map(str, arguments)],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (room, room)),
    )
    assert done.returncode
    assert "Traceback" not in done.stderr
    return done.stderr


@pytest.mark.parametrize(
    ("name", "command"),
    [
        ("page.html", ["report", LOG, "--output"]),
        ("model.json", ["train", LOG, "--output"]),
        ("table.csv", [*COMPARE, "--slots", 20, "--csv"]),
        ("plot.svg", [*COMPARE, "--slots", 20, "--plot"]),
        ("band.png", ["sense", LOG.with_name("2x2.sigmf-meta"), "--plot"]),
    ],
)
def test_a_full_disk_leaves_the_old_file_and_names_it(tmp_path, name, command):
    cogradio(*command, path := tmp_path / name)
    whole = path.read_bytes()
    assert f"{path}: File too large" in on_a_full_disk(*command, path, "--force", room=100)
    assert path.read_bytes() == whole
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("kind", "room"), [("payloads", 0), ("curve", 0), ("curve", 320)])
def test_keys_that_did_not_fit_can_be_made_again(tmp_path, kind, room):
    assert str(tmp_path / "key") in on_a_full_disk("keys", kind, tmp_path / "key", room=room)
    cogradio("keys", kind, tmp_path / "key")
    files = list(filter(os.path.isfile, tmp_path.rglob("*")))
    assert {file.stat().st_mode & 0o777 for file in files} == {0o600}
    assert len(files) == (4 if kind == "curve" else 1)


def test_a_log_on_a_full_disk_ends_with_a_whole_line(config, tmp_path):
    log = tmp_path / "log"
    run = "run", config, *MODEL, "--slots", 500, "--log", log, "--force"
    cogradio(*run)  # under the limit, no kernel could be stored
    assert f"{log}: File too large" in on_a_full_disk(*run, room=50_000)
    _, lines = read_log(log)
    assert [line["slot"] for line in lines] == list(range(len(lines)))
    assert len(lines) > 50


def test_a_replaced_file_keeps_its_mode_and_its_link(tmp_path):
    (page := tmp_path / "page.html").write_text("old")
    page.chmod(0o640)
    (link := tmp_path / "link.html").symlink_to(page)
    cogradio("report", LOG, "--output", link, "--force")
    assert (link.is_symlink(), page.stat().st_mode & 0o777) == (True, 0o640)
    assert page.read_text() in cogradio("report", LOG, "--output", "/dev/stdout").stdout


def test_of_two_runs_with_one_log_only_one_goes_ahead(config, tmp_path, start):
    log = tmp_path / "log"
    runs = [start("run", config, *MODEL, "--slots", 500, "--seed", n, "--log", log) for n in (0, 1)]
    statuses = [run.wait() for run in runs]
    assert sorted(statuses) == [0, 2]
    header, lines = read_log(log)
    assert (header["seed"], len(lines)) == (statuses.index(0), 500)


def test_a_services_log_is_not_overwritten_even_by_force(config, tmp_path, start):
    log = tmp_path / "log"
    start("run", config, *MODEL, *sets("daemon.log=log", "daemon.log_cap_mb=1e4"))
    wait_for(lambda: log.exists() and log.stat().st_size)
    run = "run", config, *MODEL, "--slots", 5, "--log", log, "--force"
    assert "in use" in cogradio(*run, status=2).stderr


@pytest.mark.parametrize("flag", ["--csv", "--plot"])
def test_compare_refuses_an_output_before_it_starts(flag):
    done = cogradio(*COMPARE, "--slots", 10**9, flag, "/proc/table.pdf", status=2)
    assert "cannot write /proc/table.pdf" in done.stderr
