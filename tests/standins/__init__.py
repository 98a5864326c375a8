"""Stand-ins for a USRP and a HackRF, behind the real drivers. Nodes "a" and "b" hear each other.

def test_something(standins):
    a = standins.node("a", "usrp")
    process = a.start([*COGRADIO, "run", config])
    a.inject("stall")
    assert all(buffer["hz"] == 915e6 for buffer in a.transmitted())
"""

import hashlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from functools import cache
from pathlib import Path

import numpy as np
import pytest

from cogradio.flowgraphs.devices.access import SWITCH

SOURCES = Path(__file__).parent
PACKAGES = Path(sys.prefix) / "standins"  # Debian's, unpacked here by ./run test
LIBRARIES = PACKAGES / "usr/lib" / (sysconfig.get_config_var("MULTIARCH") or "")
# Path loss, and noise at the device's rate before any gain: about 30 dB of SNR at default gains.
LEVELS_DB = {"usrp": (60, -110), "hackrf": (48, -89)}


@cache
def isolation():
    """The start of a command that runs with no network, since device discovery broadcasts."""
    for command in (["unshare", "-n"], ["unshare", "-rn"]):
        if shutil.which("unshare") and not subprocess.run([*command, "true"]).returncode:
            return command
    pytest.skip("needs a network namespace")


@cache
def build():
    if not (PACKAGES / "usr/include/SoapySDR").exists() or not shutil.which("g++"):
        pytest.skip("needs g++ and Debian's GNU Radio and SoapySDR packages: ./run test gets them")
    sources = b"".join(path.read_bytes() for path in sorted(SOURCES.glob("*.?pp")))
    folder = PACKAGES / hashlib.sha256(sources).hexdigest()[:16]
    if not (folder / "built").exists():
        (folder / "soapy").mkdir(parents=True, exist_ok=True)
        compiler = ["g++", "-std=c++17", "-O3", "-fcx-limited-range", "-shared", "-fPIC"]
        compiler += ["-pthread", f"-I{PACKAGES}/usr/include"]
        jobs = [
            subprocess.Popen([*compiler, SOURCES / source, "-o", folder / output, flag])
            for source, output, flag in (
                ("usrp.cpp", "soapy/libstandin.so", "-l:libSoapySDR.so.0.8"),
                ("hackrf.cpp", "libhackrf.so.0", "-Wl,-soname,libhackrf.so.0"),
            )
        ]
        assert [job.wait() for job in jobs] == [0, 0]
        (folder / "built").touch()
    return folder


class Node:
    def __init__(self, folder, name, kind, serials=None, loss_db=None, keep_samples=False):
        built, (usual_loss_db, noise_db) = build(), LEVELS_DB[kind]
        self._stem, self.processes = folder / name, []
        self.environment = os.environ | {
            SWITCH: "standins",
            "OPENBLAS_NUM_THREADS": "1",
            "LD_LIBRARY_PATH": str(built),
            "SOAPY_SDR_ROOT": str(PACKAGES / "usr"),
            "SOAPY_SDR_PLUGIN_PATH": str(built / "soapy"),
            "UHD_MODULE_PATH": str(LIBRARIES / "uhd/modules"),
            "STANDIN_FOLDER": str(folder),
            "STANDIN_NODE": name,
            "STANDIN_SERIALS": " ".join([f"{name}001"] if serials is None else serials),
            "STANDIN_LOSS_DB": str(usual_loss_db if loss_db is None else loss_db),
            "STANDIN_NOISE_DB": str(noise_db),
            "STANDIN_KEEP_SAMPLES": "yes" if keep_samples else "",
        }

    def start(self, command, **options):
        """A Popen of the command itself, so signals reach it, in a network namespace of its own."""
        command = [*isolation(), *map(str, command)]
        self.processes.append(subprocess.Popen(command, env=self.environment, **options))
        return self.processes[-1]

    def calls(self, *names):
        """What reached the device: `call`, `pid`, `time` (as time.monotonic) and its arguments."""
        log = self._stem.with_suffix(".log")
        lines = log.read_text().split("\n")[:-1] if log.exists() else []
        return [call for call in map(json.loads, lines) if not names or call["call"] in names]

    def values(self, name):
        return [call["value"] for call in self.calls(name)]

    def transmitted(self):
        """Buffers that are not all zeros: `start`, `end`, `antenna`, `hz`, `gain_db` and `peak`.

        A HackRF's `hz` is its oscillator's, and its buffers include the zeros around a burst.
        """
        return [buffer for buffer in self.calls("transmit") if buffer["peak"]]

    def samples(self, buffer):
        """Needs `keep_samples`."""
        path = self._stem.with_suffix(".samples")
        return np.fromfile(path, np.complex64, buffer["count"], offset=buffer["offset"])

    def inject(self, fault):
        """Until `clear`: stall, vanish, and on a USRP jam (of the transmitter) and unlock.

        Once: overflow, and on a USRP underflow, late and lost_packet.
        """
        self._stem.with_suffix(f".{fault}").touch()

    def clear(self, fault):
        self._stem.with_suffix(f".{fault}").unlink()


class Standins:
    def __init__(self, folder):
        self._folder, self._nodes = folder, []

    def node(self, name, kind, **options):
        """`name` is "a" or "b", and `kind` "usrp" or "hackrf"."""
        isolation()
        self._nodes.append(Node(self._folder, name, kind, **options))
        return self._nodes[-1]

    def close(self):
        for node in self._nodes:
            for process in node.processes:
                with process:
                    process.kill()
        for ring in self._folder.glob("*.air?"):
            ring.unlink()
