import time

import numpy as np
import pytest
from scipy import signal
from standins.remote import device_for, frames

from cogradio.flowgraphs.devices.emission import SKIRTS
from cogradio.flowgraphs.devices.host_clock import HostClock
from cogradio.flowgraphs.devices.inbox import Inbox
from cogradio.flowgraphs.devices.resampling import DELAY, Decimator, interpolate


def tone(cycles, start, count):
    return np.exp(2j * np.pi * cycles * np.arange(start, start + count))[None].astype(np.complex64)


@pytest.mark.parametrize("factor", [2, 4, 8, 16])
@pytest.mark.parametrize("cycles", [-26 / 64, 0.1, 26 / 64])
def test_a_tone_keeps_its_level_and_time_both_ways(factor, cycles):
    shifted = factor > 2
    fast = tone((cycles - shifted) / factor, -DELAY * factor, 300 * factor)
    made = interpolate(tone(cycles, 0, 1000), factor, shifted)
    assert abs(made[:, : 300 * factor] - fast)[:, 30 * factor :].max() < 3e-3
    start, slow = Decimator(1, factor, shifted).push(-DELAY * factor, fast)
    assert abs(slow - tone(cycles, start, slow.shape[1])).max() < 3e-3


def test_nothing_of_the_waveform_lies_beyond_the_skirts_allowed_for():
    sent = interpolate(frames(40, 1)[1], 4, shifted=True)[0]
    hz, power = signal.welch(sent, 4, nperseg=1024, return_onesided=False, detrend=False)
    level = np.median(power[abs(hz + 1) < 0.4])
    assert power[abs(hz + 1) > SKIRTS].max() < 1e-6 * level
    assert power[abs(hz + 1) > 0.45].max() > 1e-2 * level  # so the carriers' width would not do


def drain(inbox):
    pieces = []
    while (heard := inbox.read()).samples.size:
        pieces.append(heard)
    return pieces


def test_how_a_stream_is_cut_changes_nothing_and_gaps_keep_their_length():
    inbox, rng = Inbox(device_for("hackrf-one"), shifted=True), np.random.default_rng(0)
    for first, stop in ((3, 50_001), (70_002, 120_000)):
        cuts = np.unique([first, first + 1, first + 3, *rng.integers(first, stop, 30), stop])
        for start, count in zip(cuts, np.diff(cuts), strict=False):
            inbox.put(int(start), tone((0.2 - 1) / 4, start, count) + 0.1)  # with a DC spike
    pieces = drain(inbox)
    for start, samples in pieces:
        assert abs(samples - tone(0.2, start, samples.shape[1])).max() < 3e-3
    assert sum(each.samples.size for each in pieces) == (12_499 - 23) + (12_499 - 23)


def test_a_reader_that_falls_behind_loses_samples_and_is_told():
    inbox = Inbox(device_for("usrp-b200"))
    for start in (-9_000_000, -100):
        inbox.put(start, np.zeros((1, 100), np.complex64))
    assert not drain(inbox) and not inbox.faults()  # a gap is no backlog
    for start in range(0, 1_200_000, 100_000):
        inbox.put(start, np.zeros((1, 100_000), np.complex64))
    assert inbox.faults() == [(0, "overflow")]
    assert drain(inbox)[0].start == 1_100_000


@pytest.mark.parametrize("ppm", [-50, 0, 50])
def test_the_host_clock_stays_with_a_drifting_crystal_under_jitter(monkeypatch, ppm):
    wall, rng = [0.0], np.random.default_rng(0)
    monkeypatch.setattr(time, "monotonic", lambda: wall[0])
    clock, end = HostClock(8e6), 0
    clock.stream_started()
    for n in range(1, 30_000):
        wall[0] = max(wall[0], n * 131_072 / 8e6 / (1 + ppm * 1e-6) + rng.exponential(0.005))
        assert clock.stamp(131_072) == end
        end += 131_072
        assert end <= clock.now() + 0.0021 * 8e6
    assert clock.has_slipped == (ppm < 0)
