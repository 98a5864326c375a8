"""The units' stop step, on the stand-in for a HackRF."""

import contextlib
import subprocess

from standins import Standins
from support import COGRADIO


def test_idle_closes_the_device_that_a_killed_radio_left_open_and_no_other(folder):
    config = folder / "link.yaml"
    config.write_text("radio: {profile: hackrf-one, address: 1, allowed_bands: [[900M, 930M]]}")
    with contextlib.closing(Standins(folder)) as standins:
        device = standins.node("a", "hackrf")
        device.environment["TMPDIR"] = str(folder)
        radio = device.start([*COGRADIO, "radio", config], stderr=subprocess.PIPE, text=True)
        assert any("ready" in line for line in radio.stderr)

        def idle():
            status = device.start([*COGRADIO, "idle", config]).wait(200)
            return status, len({call["pid"] for call in device.calls("close")} - {radio.pid})

        assert idle() == (2, 0)
        radio.kill()
        radio.wait()
        config.write_text("spoilt: [")
        assert idle() == (0, 1)
        assert idle() == (0, 1)
