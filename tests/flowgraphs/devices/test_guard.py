import time

import numpy as np
import pytest
from msgspec import structs
from scipy import signal
from standins.remote import device_for, frames

from cogradio.flowgraphs.devices.guard import MAX_PEAK, TransmitGuard
from cogradio.flowgraphs.modem.formats import Format, offered_methods
from cogradio.flowgraphs.modem.header import DataHeader, FeedbackHeader
from cogradio.flowgraphs.modem.transmitter import data_frame, feedback_frame

QUIET = np.full((1, 5000), 0.1, np.complex64)


class Device:
    def __init__(self):
        self.sent = []

    def now(self):
        return 0

    def send(self, start, frequency_hz, burst):
        self.sent.append((start, burst.shape[1]))
        Device.last = burst

    def faults(self):
        return []


def guarded(profile="usrp-b200", **changes):
    device = Device()
    return TransmitGuard(device, structs.replace(device_for(profile), **changes)), device.sent


def spoilt(*values, at=511):
    burst = QUIET.copy()
    burst[0, at : at + len(values)] = values
    return burst


@pytest.mark.parametrize(
    ("changes", "frequency_hz", "burst", "words"),
    [
        ({}, 2440e6, QUIET, "allowed_bands"),
        ({}, 924e6, QUIET, "image"),
        ({}, np.nan, QUIET, "does not tune"),
        ({"allowed_bands": ()}, 915e6, QUIET, "allowed_bands"),
        ({"transmit": False}, 915e6, QUIET, "transmit is false"),
        ({"transmit_until": 1e9}, 915e6, QUIET, "transmit_until"),
        ({"max_duty_cycle": 0.001}, 915e6, np.tile(QUIET, 30), "duty_cycle"),
        ({}, 915e6, spoilt(np.nan), "finite"),
        ({}, 915e6, spoilt(1j * np.inf), "finite"),
        ({}, 915e6, spoilt(1.5, at=4999), "clip"),
        ({}, 915e6, spoilt(1.2, 1.2), "clip"),  # only between the two samples
        ({}, 915e6, np.tile(QUIET, (2, 1)), "shape"),
        ({}, 915e6, QUIET[:, :0], "shape"),
    ],
)
def test_a_refused_burst_sends_nothing(changes, frequency_hz, burst, words):
    guard, sent = guarded(**changes)
    guard.send(100, frequency_hz, burst)
    ((when, fault),) = guard.faults()
    assert (sent, when) == ([], 100)
    assert words in fault


@pytest.mark.parametrize("level", [0.8, 1.05, 1.4])
def test_a_rare_peak_lowers_its_burst_just_enough(level):
    def peak(burst):
        return abs(signal.resample(np.pad(burst[0], 100), 16 * (burst.size + 200))).max()

    for seed in range(10):
        burst = frames(1, 1, seed)[1]
        guard, sent = guarded()
        guard.send(0, 915e6, burst * np.float32(level * MAX_PEAK / peak(burst)))
        assert sent
        assert peak(Device.last) == pytest.approx(min(level, 1) * MAX_PEAK, rel=0.04)


@pytest.mark.parametrize("antennas", [1, 2])
def test_the_modem_s_frames_pass(antennas):
    guard, _ = guarded(antennas=(antennas, antennas))
    for n, method in enumerate(offered_methods(antennas, antennas)):
        form = Format.named(method.name)
        for m, length in enumerate((0, 1, 40, form.standard_length)):
            frame = data_frame(DataHeader(1, 2, n, 0, *form, length), bytes(length), antennas)
            guard.send((4 * n + m) * 10_000, 915e6, frame)
    blank = FeedbackHeader(*[0] * len(FeedbackHeader._fields))
    guard.send(10**8, 915e6, feedback_frame(blank, antennas))
    assert guard.faults() == []


@pytest.mark.parametrize("profile", ["usrp-b200", "hackrf-one"])
@pytest.mark.parametrize("duty", [0.05, 0.3])
def test_the_duty_cycle_holds_in_every_window_and_is_not_wasted(profile, duty):
    guard, sent = guarded(profile, max_duty_cycle=duty, sample_rate=1e4)
    limits, rng, start = device_for(profile).profile, np.random.default_rng(0), 10_000
    while start < 2_000_000:
        length = int(rng.integers(1, limits.burst_s * 1e4))
        guard.send(start, 915e6, QUIET[:, :length])
        start += length + int(rng.integers(1, 2 * limits.latency_s * 1e4) + limits.keying_s * 1e4)
    keyed = np.zeros(start)
    for first, length in sent:
        keyed[first - round(limits.keying_s * 1e4) : first + length] = 1
    total = keyed.cumsum()
    assert (total[guard.window :] - total[: -guard.window]).max() <= round(duty * guard.window)
    assert keyed.mean() > 0.6 * duty


def test_a_burst_must_end_by_the_deadline_even_if_the_clock_is_set_back(monkeypatch):
    guard, _ = guarded(transmit_until=time.time() + 100)
    monkeypatch.setattr(time, "time", lambda: 0)
    assert guard.allows(0, 915e6, 5000) is None
    assert "transmit_until" in guard.allows(0, 915e6, 202_000_000)
