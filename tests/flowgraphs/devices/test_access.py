import json
import subprocess

import pytest
from standins.remote import Remote, device_for, until
from support import COGRADIO
from typer.testing import CliRunner

from cogradio.cli.main import app
from cogradio.engine.errors import InputError, RadioError
from cogradio.flowgraphs.devices import reopening
from cogradio.flowgraphs.devices.access import SWITCH, standins_only
from cogradio.lab.doctor import socket_buffers, uhd_images, usb_radios

KINDS = [("usrp", "usrp-b200"), ("hackrf", "hackrf-one")]


def test_the_tests_may_open_no_radio():
    with pytest.raises(InputError, match="no radio may be opened"):
        standins_only()


@pytest.mark.parametrize("command", ["demo", "bench", "reproduce"])
def test_nor_may_the_commands_that_only_simulate(monkeypatch, command):
    monkeypatch.setenv(SWITCH, "standins")
    CliRunner().invoke(app, [command, "--help"])
    test_the_tests_may_open_no_radio()


def test_a_libhackrf_that_is_not_the_stand_in_is_left_alone(standins, tmp_path):
    node = standins.node("a", "hackrf")
    empty = ["g++", "-shared", "-x", "c++", "/dev/null", "-o", tmp_path / "libhackrf.so.0"]
    subprocess.run(empty, check=True)
    node.environment["LD_LIBRARY_PATH"] = str(tmp_path)
    with pytest.raises(RadioError, match="only a stand-in"):
        Remote(node).open(device_for("hackrf-one"))


@pytest.mark.parametrize(("kind", "profile"), KINDS)
def test_with_the_switch_off_no_driver_even_looks(standins, kind, profile):
    node = standins.node("a", kind)
    node.environment[SWITCH] = "none"
    remote = Remote(node)
    for call in (remote.open, remote.idle):
        with pytest.raises(InputError, match="no radio may be opened"):
            call(device_for(profile))
    assert not node.calls()


@pytest.mark.parametrize(("kind", "profile"), KINDS)
def test_no_guess_between_several(standins, kind, profile):
    node = standins.node("a", kind, serials=["31aa", "31bb"])
    remote = Remote(node)
    with pytest.raises(InputError, match=r"radio.device: .*31aa, 0*31bb"):
        remote.open(device_for(profile))
    with pytest.raises(RadioError, match="answers to '31cc'"):
        remote.open(device_for(profile, device="31cc"))
    assert not node.calls("open")
    remote.open(device_for(profile, device="31bb"))
    assert [each["serial"].lstrip("0") for each in node.calls("open")] == ["31bb"]


def test_retries_back_off(monkeypatch):
    class Unplugged:
        rx_gain_db, faults, close = 0, list, list

        def now(self):
            raise RuntimeError("gone")

    def open_radio():
        if not devices:
            raise RadioError("not found")
        return devices.pop()

    devices, waits = [Unplugged()], []
    radio = reopening.Reopening(open_radio, device_for("usrp-b200"))
    monkeypatch.setattr(radio._closing, "wait", lambda s: waits.append(s) or len(waits) == 7)
    assert radio.now() >= 0
    until(lambda: len(waits) == 7)
    assert waits == [0.25, 0.5, 1, 2, 4, 8, 8]
    assert [what for _, what in radio.faults()] == ["stall: gone"]


def test_doctor_probes_only_when_asked(standins, config):
    config.write_text("radio: {profile: hackrf-one, transmit: false}")
    node = standins.node("a", "hackrf")

    def findings(*options):
        process = node.start(
            [*COGRADIO, "doctor", config, "--json", *options], stdout=subprocess.PIPE
        )
        return {each["name"]: each for each in json.loads(process.communicate()[0])}

    found = findings()
    assert found["GNU Radio"]["status"] == found["hackrf driver"]["status"] == "ok"
    assert not node.calls()
    found = findings("--probe", "--set", "radio.sample_rate=5M")
    assert found["hackrf devices"]["detail"].endswith("a001")
    assert "of a core at 5 MS/s" in found["CPU"]["detail"]


def test_doctor_reads_the_system_s_limits(tmp_path, monkeypatch):
    def write(folder, **files):
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (tmp_path / folder / name).write_text(f"{text}\n")

    devices = "sys/bus/usb/devices"
    write(f"{devices}/1-1", idVendor="2500", idProduct="0020", speed=480, busnum=1, devnum=2)
    write(f"{devices}/1-2", idVendor="1d50", idProduct="6089", speed=480, busnum=1, devnum=3)
    write(f"{devices}/1-3", idVendor="1d50", idProduct="6089", speed=480, busnum=1, devnum=4)
    write(f"{devices}/1-4", idVendor="046d", idProduct="c077")
    write("dev/bus/usb/001", **{"002": "", "003": ""})
    assert [each.status for each in usb_radios(tmp_path)] == ["warning", "ok", "problem"]

    write("proc/sys/net/core", rmem_max=212992, wmem_max=2**26)
    assert "net.core.rmem_max=50000000" in socket_buffers(tmp_path).fix
    write("proc/sys/net/core", rmem_max=2**26)
    assert socket_buffers(tmp_path).status == "ok"

    write("images", **{"usrp_b200_fw.hex": "", "usrp_b210_fpga.bin": ""})
    monkeypatch.setenv("UHD_IMAGES_DIR", str(tmp_path / "images"))
    assert uhd_images("problem").detail == str(tmp_path / "images")
