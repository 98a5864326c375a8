"""What the tests share."""

import json
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from cogradio.daemon.config.plan import resolve_config
from cogradio.daemon.cycle import Cycle
from cogradio.daemon.telemetry.score import Score
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM
from cogradio.flowgraphs.modem.receiver import Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.sim.medium import FAR, NEAR, Medium
from cogradio.lab.compare.trial import simulated_radio

ROOT = Path(__file__).parents[1]
COGRADIO = [sys.executable, str(Path(sys.executable).with_name("cogradio"))]
CLEAN = ("scenario.fading=awgn", "scenario.snr_db=45")
THREE_CHANNELS = ("spectrum.channels=[905M, 910M, 915M]", "scenario.primaries=[{}, {}, {}]")


def shared_file(name):
    path = ROOT.parent / "shared" / name
    if not path.exists():
        pytest.skip(f"needs {name}")
    return path


def plan(*overrides, seed=0):
    return resolve_config({"radio": {"profile": "loopback"}}, Path(), overrides, seed)


def simulate(slots, *overrides, seed=0, observers=(), radio=None, notify=print):
    """The figures of a run in this process, by default through the waveform."""
    planned = plan(*overrides, seed=seed)
    radio = radio or simulated_radio(planned)
    score = Score(radio.capabilities)
    Cycle(planned.config, radio, seed, notify).run([score, *observers], slots)
    return score.figures()


class Recorder:
    def __init__(self):
        self.reports, self.results = [], []
        self.on_report, self.on_result = self.reports.append, self.results.append


def transmit(name, count, *overrides, length=None):
    """Random frames one way through the air: yields each payload and what was received, if any."""
    setup = plan(*overrides).setup
    medium, receiver, rng = (
        Medium(setup),
        Receiver(setup.device.antennas[FAR]),
        np.random.default_rng(1),
    )
    form, beam = Format.named(name), DEFAULT_BEAM
    for number in range(count):
        payload = rng.bytes(form.standard_length if length is None else length)
        header = DataHeader(1, 2, number % 4096, 0, *form, len(payload))
        burst = data_frame(header, payload, setup.device.antennas[NEAR], beam)
        samples = medium.background(FAR, 0, burst.shape[1] + 800)
        medium.add(samples, rng.integers(100, 400), NEAR, 0, burst, medium.taps(0, number / 10))
        frames = receiver.push(samples)
        beam = frames[0].quality.beam if frames else beam
        yield payload, frames[0] if frames else None


def success_rate(name, count, *overrides, **options):
    sent = transmit(name, count, *overrides, **options)
    return np.mean([bool(got and got.intact and got.payload == data) for data, got in sent])


def sets(*overrides):
    return [word for override in overrides for word in ("--set", override)]


def cogradio(*arguments, status=0):
    done = subprocess.run(
        [*COGRADIO, *map(str, arguments)], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def cogradio_json(*arguments):
    return json.loads(cogradio(*arguments, "--json").stdout)


def read_log(path):
    header, *lines = map(json.loads, Path(path).read_text().splitlines())
    return header, lines


def wait_for(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
