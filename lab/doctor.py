"""Whether this machine is ready for a radio, and what to do where it is not."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Literal, NamedTuple

from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.hw_profiles.profile import SHIPPED, load_profile

Status = Literal["ok", "warning", "problem"]

_INSTALL = {
    "uhd": "apt-get install gnuradio uhd-host (conda-forge: gnuradio-uhd)",
    "hackrf": "apt-get install soapysdr-module-hackrf (conda-forge: also gnuradio-soapy)",
}
_USB_RADIOS = {  # by vendor and product: the name, the Mb/s that it needs, and its udev rules
    ("2500", "0020"): ("USRP B200 or B210", 5000, "uhd-host"),
    ("3923", "7813"): ("NI USRP-2900", 5000, "uhd-host"),
    ("3923", "7814"): ("NI USRP-2901", 5000, "uhd-host"),
    ("1d50", "6089"): ("HackRF One", 480, "libhackrf0"),
}
_SOCKET_BUFFERS = {"rmem_max": 50_000_000, "wmem_max": 33_554_432}  # the most that UHD asks for
_COMFORTABLE_LOAD = 0.5


class Finding(NamedTuple):
    """Gives the result of one check of this machine, and the fix if one is needed."""

    name: str
    status: Status
    detail: str
    fix: str | None = None


def examine(setup: RadioSetup | None, probe: bool) -> Iterator[Finding]:
    """For one config's radio; without one, for every kind, and what is lacking is a warning."""
    lacking: Status = "problem" if setup else "warning"
    drivers = [name for name in _INSTALL if setup is None or setup.profile.driver == name]
    yield _ask(
        "GNU Radio",
        ["gnuradio"],
        "problem",
        "install GNU Radio 3.10 and keep the NumPy that came with it: delete .venv, then ./run",
    )
    for driver in drivers:
        yield (found := _ask(f"{driver} driver", [driver], lacking, _INSTALL[driver]))
        if probe and found.status == "ok":
            fix = "check the cable, power and network address, and that no program has it open"
            yield _ask(f"{driver} devices", ["probe", driver], lacking, fix)
    if "uhd" in drivers:
        on_usb = setup and "type=b200" in setup.profile.device_args
        if on_usb or setup is None:
            yield uhd_images(lacking)
        if not on_usb:
            yield socket_buffers()
    if drivers:
        yield from usb_radios()
    yield from _cpu(setup, lacking)


def uhd_images(lacking: Status) -> Finding:
    """A B2x0 is given its firmware and FPGA image by the host each time it is plugged in."""
    folders = [Path(each) for each in os.environ.get("UHD_IMAGES_DIR", "").split(":") if each]
    for prefix in (sys.base_prefix, "/usr", "/usr/local"):
        folders += Path(prefix).glob("share/uhd/**/images")
    for folder in folders:
        if (folder / "usrp_b200_fw.hex").exists() and any(folder.glob("usrp_b2?0_fpga.bin")):
            return Finding("UHD images", "ok", str(folder))
    fix = "run uhd_images_downloader (from uhd-host) as root, or set UHD_IMAGES_DIR"
    return Finding("UHD images", lacking, "none for a B200 or B210", fix)


def socket_buffers(root: Path = Path("/")) -> Finding:
    name = "socket buffers"
    fix = "sysctl -w " + " ".join(f"net.core.{key}={n}" for key, n in _SOCKET_BUFFERS.items())
    try:
        sizes = {
            key: int((root / "proc/sys/net/core" / key).read_text()) for key in _SOCKET_BUFFERS
        }
    except OSError:
        return Finding(name, "warning", "their limits cannot be read here", fix)
    detail = ", ".join(f"{key} is {size}" for key, size in sizes.items())
    if all(sizes[key] >= wanted for key, wanted in _SOCKET_BUFFERS.items()):
        return Finding(name, "ok", detail)
    return Finding(name, "warning", f"{detail}: too small for a USRP on Ethernet", fix)


def usb_radios(root: Path = Path("/")) -> Iterator[Finding]:
    """From the kernel's own list: no device is opened."""
    for vendor in sorted(root.glob("sys/bus/usb/devices/*/idVendor")):
        ids = tuple(path.read_text().strip() for path in (vendor, vendor.with_name("idProduct")))
        if ids not in _USB_RADIOS:
            continue
        name, needed, package = _USB_RADIOS[ids[0], ids[1]]
        speed, bus, number = (
            float(vendor.with_name(key).read_text()) for key in ("speed", "busnum", "devnum")
        )
        node = root / f"dev/bus/usb/{bus:03.0f}/{number:03.0f}"
        if not os.access(node, os.R_OK | os.W_OK):
            fix = f"install {package} for its udev rules, join plugdev, and plug it in again"
            yield Finding(name, "problem", f"this user may not open {node}", fix)
        elif speed < needed:
            fix = "use a USB 3 port, with no hub; a USRP shows 480 Mb/s until it is first opened"
            yield Finding(name, "warning", f"on USB at {speed:g} Mb/s, not {needed}", fix)
        else:
            yield Finding(name, "ok", f"on USB at {speed:g} Mb/s")


def _ask(name: str, question: list[str], lacking: Status, fix: str) -> Finding:
    command = [sys.executable, "-m", "cogradio.flowgraphs.blocks.self_test", *question]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=60, cwd="/")
    except subprocess.TimeoutExpired:
        return Finding(name, lacking, "no answer in a minute", fix)
    if done.returncode:
        return Finding(name, lacking, f"crashed: {done.stderr.strip()[-200:]}", fix)
    works, detail = json.loads(done.stdout.splitlines()[-1])
    return Finding(name, "ok", detail) if works else Finding(name, lacking, detail, fix)


def _cpu(setup: RadioSetup | None, lacking: Status) -> Iterator[Finding]:
    if setup:
        cases = {
            "CPU": (setup.device.sample_rate, max(setup.device.antennas), setup.device.oversampling)
        }
    else:
        profiles = {name: load_profile(name, Path()) for name in SHIPPED}
        cases = {
            f"CPU for {name}": (each.sample_rate, int(each.antennas[0]), each.oversampling)
            for name, each in profiles.items()
            if each.traits.is_hardware
        }
    for name, (rate, antennas, factor) in cases.items():
        load = rate * _cpu_seconds_per_sample(antennas, factor)
        detail = f"the modem takes {load:.0%} of a core at {rate / 1e6:g} MS/s"
        if load <= _COMFORTABLE_LOAD:
            yield Finding(name, "ok", detail)
        else:
            fix = f"keep radio.sample_rate below {_COMFORTABLE_LOAD * rate / load / 1e6:.2g} MHz"
            yield Finding(name, lacking if load > 1 else "warning", detail, fix)


@cache
def _cpu_seconds_per_sample(antennas: int, factor: int) -> float:
    """To receive the densest coded frames back to back, which costs more than sending them."""
    import numpy as np

    from cogradio.flowgraphs.devices.resampling import Decimator, interpolate
    from cogradio.flowgraphs.modem.formats import Format
    from cogradio.flowgraphs.modem.header import DataHeader
    from cogradio.flowgraphs.modem.receiver import Receiver
    from cogradio.flowgraphs.modem.transmitter import data_frame

    form = Format.named(f"{'vblast' if antennas == 2 else 'siso'}-256qam-7/8")
    payload = np.random.default_rng(0).bytes(form.standard_length)
    frame = data_frame(DataHeader(1, 2, 0, 0, *form, len(payload)), payload, antennas)
    heard = interpolate(frame, factor)
    receiver = Receiver(antennas)
    decimator = Decimator(antennas, factor)
    times = []
    for n in range(100):
        began = time.thread_time()
        receiver.push(decimator.push(n * heard.shape[1], heard)[1] if factor > 1 else heard)
        times.append(time.thread_time() - began)
    return float(np.median(times)) / frame.shape[1]
