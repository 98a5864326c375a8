import logging
import os
import re
import shutil
import socket
import subprocess
import sys
import time

import pytest
from support import COGRADIO, ROOT, cogradio, sets

from cogradio.daemon.systemd import RateLimit

STALLING = """\
import pathlib, time
from cogradio.engine.link.policy import LinkPolicy

class Stalling(LinkPolicy):
    def choose(self, situation):
        while pathlib.Path(__file__).with_name("stall").exists():
            print("stalled", flush=True)
            time.sleep(0.05)
        return 0
"""


def test_the_units_verify_and_are_confined(tmp_path):
    cogradio("install", "--root", tmp_path)
    daemon, radio = (tmp_path / f"etc/systemd/system/cogradio{n}@.service" for n in ("", "-radio"))
    assert (tmp_path / "etc/udev/rules.d/60-cogradio.rules").exists()
    shipped = daemon.read_text()
    daemon.write_text(shipped + "# edited")
    assert "--force" in cogradio("install", "--root", tmp_path, status=2).stderr
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    for check in (
        ["verify", "--recursive-errors=no", daemon, radio],
        ["security", "--offline=true", "--threshold=25", daemon, radio],
    ):
        done = subprocess.run(["systemd-analyze", *check], capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr


def test_it_is_the_cycle_that_feeds_the_watchdog(folder, start, monkeypatch):
    config, address = folder / "link.yaml", f"cogradio-test-{os.getpid()}"
    config.write_text("radio: {profile: model}")
    (folder / "stalling.py").write_text(STALLING)
    monkeypatch.setenv("NOTIFY_SOCKET", f"@{address}")
    monkeypatch.setenv("WATCHDOG_USEC", "200000")
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{address}")

        def wait_to_hear(field, seconds=200):
            systemd.settimeout(seconds)
            while field not in systemd.recv(1024).decode().split("\n"):
                pass

        daemon = start("run", config, *sets("link.policy=stalling.py:Stalling"))
        wait_to_hear("READY=1")
        wait_to_hear("WATCHDOG=1")
        (folder / "stall").touch()
        assert daemon.stdout.readline() == "stalled\n"
        with pytest.raises(TimeoutError):
            wait_to_hear("what was sent before the stall", 0.01)
        with pytest.raises(TimeoutError):
            wait_to_hear("WATCHDOG=1", 0.5)
        (folder / "stall").unlink()
        wait_to_hear("WATCHDOG=1")
        daemon.terminate()
        wait_to_hear("STOPPING=1")
        assert daemon.wait(20) == 0


def test_a_flood_of_like_messages_is_cut_short_and_counted(monkeypatch):
    limit, now = RateLimit(), time.monotonic()

    def passes(text, level=logging.WARNING):
        record = logging.makeLogRecord({"msg": text, "levelno": level})
        return limit.filter(record) and record.getMessage()

    assert sum(bool(passes(f"at {n / 7:.2f} s: overflow")) for n in range(1000)) == 10
    assert passes("lost the other node").endswith("(990 earlier messages were left out)")
    assert passes("at 1.00 s: overflow", logging.ERROR)
    monkeypatch.setattr(time, "monotonic", lambda: now + 100)
    assert passes("at 1.00 s: overflow") == "at 1.00 s: overflow"


CONFINE = """
import ctypes, os, sys
seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
context = ctypes.c_void_p(seccomp.seccomp_init(0x50001))  # EPERM, unless allowed
for name in sys.argv[1].split():
    number = seccomp.seccomp_syscall_resolve_name(name.encode())
    seccomp.seccomp_rule_add(context, 0x7FFF0000, number, 0)
assert seccomp.seccomp_load(context) == 0
os.execv(sys.argv[2], sys.argv[2:])
"""


def system_calls(name):
    if not name.startswith("@"):
        return {name}
    listing = subprocess.run(
        ["systemd-analyze", "syscall-filter", name], capture_output=True, text=True
    )
    members = (line.strip() for line in listing.stdout.splitlines()[1:])
    return set().union(*(system_calls(each) for each in members if each and each[0] != "#"))


def test_daemon_radio_and_worker_run_under_the_units_system_call_filter(config):
    if not shutil.which("systemd-analyze"):
        pytest.skip("needs systemd-analyze")
    filters = {
        tuple(re.findall("^SystemCallFilter=~?(.*)", unit.read_text(), re.MULTILINE))
        for unit in ROOT.glob("systemd/*.service")
    }
    ((allowed, denied),) = filters
    calls = system_calls(allowed).difference(*map(system_calls, denied.split()))
    overrides = sets("radio.realtime=true", "radio.sample_rate=1M", "link.policy=tree")
    command = [*COGRADIO, "run", config, "--slots", "200", *overrides]
    done = subprocess.run(
        [sys.executable, "-c", CONFINE, " ".join(calls), *command],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0, done.stderr
    assert "not permitted" not in done.stderr
