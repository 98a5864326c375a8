import numpy as np
import pytest
from scipy import signal
from support import shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.survey import iq, occupancy
from cogradio.flowgraphs.survey.activity import channel_activity
from cogradio.flowgraphs.survey.findings import runs
from cogradio.flowgraphs.survey.sources import open_recording
from cogradio.flowgraphs.survey.survey import survey

CENTER, NOISE = 433e6, 1e-4


class Band:
    """Noise at -40 dBFS. Signals' levels are in dB above the noise of the whole band."""

    def __init__(self, folder, rate, seconds, seed):
        self.folder, self.rate, self.rng = folder, rate, np.random.default_rng(seed)
        self.samples = self.gaussian(int(rate * seconds)) * NOISE**0.5

    def gaussian(self, count):
        return self.rng.standard_normal(2 * count, np.float32).view(np.complex64) / 2**0.5

    def send(self, start_s, end_s, hz, db, width=0):
        """A tone, or Gaussian noise of some width. `hz` may be a function of time."""
        first, stop = round(start_s * self.rate), round(end_s * self.rate)
        times = np.arange(stop - first) / self.rate
        wave = np.exp(
            2j * np.pi * (np.cumsum(hz(times)) / self.rate if callable(hz) else hz * times)
        )
        if width:
            inside = abs(np.fft.fftfreq(len(wave), 1 / self.rate)) <= width / 2
            wave *= np.fft.ifft(self.gaussian(len(wave)) * inside) * len(wave) / inside.sum() ** 0.5
        self.samples[first:stop] += wave * (NOISE * 10 ** (db / 10)) ** 0.5

    def save(self, format="cf32"):
        path = self.folder / f"band_433M_{self.rate:.0f}sps.{format}"
        parts = self.samples.astype(np.complex64).view(np.float32)
        if format == "cu8":
            parts = np.clip(np.rint(parts * 128 + 127.5), 0, 255).astype(np.uint8)
        parts.tofile(path)
        return path

    def survey(self, format="cf32", **options):
        return survey(open_recording(self.save(format)), **options)


@pytest.fixture
def band(tmp_path):
    return lambda rate=250e3, seconds=1: Band(tmp_path, rate, seconds, seed=0)


def assert_bursts(found, expected, seconds=2e-3, hz=3e3):
    got = np.reshape([(b.start_s, b.end_s, b.frequency_hz - CENTER) for b in found.bursts], (-1, 3))
    assert len(got) == len(expected), got
    assert (abs(got - expected).max(axis=0) <= (seconds, seconds, hz)).all()


def test_dmr():
    found = survey(open_recording(shared_file("data/iq_dmr_446M_48k.sigmf-meta")))
    slots = 0.06 * np.arange(26)
    assert [b.start_s for b in found.bursts] == pytest.approx(0.1676 + slots, abs=1e-3)
    assert [b.end_s for b in found.bursts] == pytest.approx(0.1971 + slots, abs=1e-3)
    assert found.noise_floor_db == pytest.approx(-60, abs=0.5)
    (channel,) = found.channels
    assert channel.frequency_hz == pytest.approx(446.00575e6, abs=300)
    assert channel.duty_cycle == pytest.approx(26 * 0.0295 / 1.7, abs=0.01)
    assert channel.p01 == pytest.approx(1 / 29.5, rel=0.05)


@pytest.mark.parametrize("skipped", [0, 37, 20_011])
def test_doorbell(tmp_path, skipped):
    data = np.fromfile(shared_file("data/iq_doorbell_868.3M_250k.cu8"), np.uint16)
    np.roll(data, -skipped).tofile(tmp_path / "bell_250k.cu8")
    found = survey(open_recording(tmp_path / "bell_250k.cu8"))
    (burst,), (channel,) = found.bursts, found.channels
    edges = np.array([0.295348, 1.507316]) - skipped / 250e3
    assert [burst.start_s, burst.end_s] == pytest.approx(edges, abs=5e-4)
    assert found.noise_floor_db == pytest.approx(-24.7, abs=0.5)
    assert (round(channel.duty_cycle, 2), channel.p01, channel.p11) == (0.77, None, None)


def test_wifi_with_hardly_a_pause():
    found = survey(open_recording(shared_file("data/iq_wifi_5200M_20000k.cs16")))
    assert found.noise_floor_db == pytest.approx(-74.2, abs=0.5)
    assert 50 <= found.burst_count <= 75
    assert len(found.channels) == 1


def test_mode_s():
    found = survey(open_recording(shared_file("data/iq_adsb_1090M_2000k.sigmf-meta")))
    assert found.noise_floor_db == pytest.approx(-32, abs=0.5)
    edges = np.array([(b.start_s, b.end_s) for b in found.bursts]) * 1e3
    for reply in [(53.216, 53.343), (67.939, 68.067), (135.161, 135.290), (190.799, 190.927)]:
        assert abs(edges - reply).max(axis=1).min() < 0.03
    assert np.diff(edges).sum() < 0.15 * 200
    assert len(found.channels) == 1


@pytest.mark.parametrize(
    "flaw", ["dc", "drifting dc", "flicker", "roll-off", "dropouts", "start-up", "clicks", "drift"]
)
def test_a_receivers_flaws_are_not_bursts(band, flaw):
    air = band(1e6, 1)
    x, ramp = air.samples, np.linspace(0, 1, len(air.samples))
    if flaw == "flicker":
        spectrum = air.gaussian(len(x)) / np.maximum(abs(np.fft.fftfreq(len(x), 1e-6)), 1) ** 0.5
        x += np.fft.ifft(spectrum) * len(x) * 0.002
    if flaw == "roll-off":
        x[:] = signal.lfilter(signal.firwin(63, 0.6) * 1.3, [1, -0.3], x)
    if flaw == "start-up":
        x[:10_000] *= 0.1
    if flaw == "clicks":
        x[air.rng.integers(len(x), size=30)] += 0.5
    if flaw == "drift":
        x *= 10 ** (2 * ramp / 20)
    x += (0.1 + 0.05j) * (1 + 0.2 * ramp * (flaw == "drifting dc"))
    floor = 10 * np.log10(np.mean(abs(x) ** 2))
    if flaw == "dropouts":
        x[:50_001], x[300_007:600_000], x[700_000], x[800_000] = 0, 0, np.nan, np.inf
    found = air.survey()
    assert (found.bursts, found.carriers) == ([], [])
    assert found.noise_floor_db == pytest.approx(floor, abs=0.7)
    assert [(c.frequency_hz, c.duty_cycle) for c in found.channels] == [(CENTER, 0)]


@pytest.mark.parametrize("lsb", [0.1, 0.2, 0.5])
def test_quiet_8_bit_captures(band, lsb):
    air = band()
    air.samples = air.samples * (lsb / 128 / NOISE**0.5) + (0.4 + 0.4j) / 128
    air.send(0.3, 0.4, 40e3, 6)
    assert_bursts(air.survey("cu8"), [(0.3, 0.4, 40e3)])


def test_short_recordings_of_noise_alone(tmp_path):
    for seed in range(40):
        found = Band(tmp_path, 20e6, 0.005, seed).survey()
        assert (found.bursts, found.carriers) == ([], [])


def test_digital_silence(band):
    air = band()
    air.samples *= 0
    assert (air.survey().noise_floor_db, air.survey().bursts) == (None, [])
    sent = [(0.1, 0.3, 0), (0.4, 0.6, 0), (0.7, 0.9, 0)]
    for burst in sent:
        air.send(*burst, 20, width=200e3)
    assert_bursts(air.survey(), sent)


@pytest.mark.parametrize("db", [10, 25, 60])
@pytest.mark.parametrize("width", [0, 12e3, 200e3])
def test_a_busy_band_with_bursts_cut_by_both_ends(band, db, width):
    air, sent = band(seconds=2), [(0, 0.7, 9e3), (0.75, 1.4, 9e3), (1.45, 2, 9e3)]
    for burst in sent:
        air.send(*burst, db, width)
    found = air.survey()
    assert_bursts(found, sent, seconds=1e-3)
    assert found.noise_floor_db == pytest.approx(-40, abs=0.3)
    assert [b.power_db for b in found.bursts] == pytest.approx([db - 40] * 3, abs=0.5)
    assert [c.duty_cycle for c in found.channels] == pytest.approx([0.95], abs=0.003)


def test_a_burst_under_the_dc_spike(band):
    air = band()
    air.samples += 0.1
    air.send(0.2, 0.4, 0, 12, width=3e3)
    assert_bursts(air.survey(), [(0.2, 0.4, 0)])


@pytest.mark.parametrize("db", [8, 20, 46])
def test_on_off_keying_is_a_burst_for_each_packet(band, db):
    air, sent = band(), []
    for start in (0.1, 0.5):
        edges = start + np.cumsum([0, *air.rng.choice([1.5e-3, 2.5e-3, 4.5e-3], 40)])
        for edge in edges:
            air.send(edge, edge + 5e-4, -31e3, db)
        sent.append((start, edges[-1] + 5e-4, -31e3))
    assert_bursts(air.survey("cu8"), sent, hz=8e3)
    if db == 20:
        assert air.survey(gap_s=1e-4).burst_count == 82


@pytest.mark.parametrize("baud", [300, 2400, 20_000])
@pytest.mark.parametrize("db", [3, 30])
def test_two_tones_are_one_burst(band, baud, db):
    air = band()
    tones = 60e3 * np.r_[[-1, 1] * 4, air.rng.choice([-1, 1], baud)]
    air.send(0.2, 0.6, lambda times: tones[(times * baud).astype(int)], db)
    found = air.survey()
    assert_bursts(found, [(0.2, 0.6, 0)], hz=20e3)
    assert [c.duty_cycle for c in found.channels] == pytest.approx([0.4], abs=0.005)


def test_a_lead_in_on_one_tone(band):
    air = band()
    air.send(0.2, 0.6, lambda t: np.where((t > 0.015) & (t * 2000 % 1 < 0.5), 50e3, -50e3), 25)
    assert_bursts(air.survey(), [(0.2, 0.6, 0)], hz=5e3)


def test_a_narrow_burst_far_below_the_noise_of_the_band(band):
    air = band(2.4e6, 0.5)
    air.send(0.1, 0.3, 700e3, -15, width=10e3)
    assert_bursts(air.survey(), [(0.1, 0.3, 700e3)])


@pytest.mark.parametrize("levels", [(10, 10), (35, 35), (25, 10), (10, 25)])
@pytest.mark.parametrize("second_end", [0.4, 0.7])
def test_transmitters_that_overlap_in_time(band, levels, second_end):
    air, sent = band(1e6), [(0.1, 0.5, -200e3), (0.3, second_end, 100e3)]
    for burst, db in zip(sent, levels, strict=True):
        air.send(*burst, db, width=25e3)
    found = air.survey()
    assert_bursts(found, sent)
    duties = [c.duty_cycle for c in found.channels]
    assert duties == pytest.approx([0.4, second_end - 0.3], abs=0.005)


@pytest.mark.parametrize("width", [0, 100e3])
def test_a_carrier_is_neither_noise_nor_a_burst(band, width):
    air = band(1e6)
    air.send(0, 1, 300e3, 15, width)
    air.send(0.4, 0.5, -100e3, 5, width=20e3)
    found = air.survey()
    assert_bursts(found, [(0.4, 0.5, -100e3)])
    assert found.noise_floor_db == pytest.approx(-40, abs=0.3)
    assert [c.frequency_hz - CENTER for c in found.carriers] == pytest.approx([300e3], abs=3e3)
    assert [c.duty_cycle for c in found.channels] == pytest.approx([0.1, 1], abs=0.005)


@pytest.mark.parametrize("db", [8, 30])
def test_short_packets(band, db):
    air = band(20e6, 0.05)
    sent = [(start, start + 6e-5, 1e6) for start in np.arange(0.001, 0.049, 0.00071)]
    for burst in sent:
        air.send(*burst, db, width=16e6)
    assert_bursts(air.survey(), sent, seconds=3e-6, hz=1e6)


def test_markov_channels_side_by_side(band):
    air, slot, offsets = band(400e3, 4), 5e-3, [-100e3, 0, 100e3]
    idle = np.ones((800, 3), bool)
    for n in range(1, 800):
        idle[n] = air.rng.random(3) < np.where(idle[n - 1], [0.8, 0.4, 0.9], [0.2, 0.7, 0.5])
    for n, channel in np.argwhere(~idle):
        air.send(n * slot, (n + 1) * slot, offsets[channel], 10, width=90e3)
    centres = [CENTER + hz for hz in offsets]
    found = air.survey(channels_hz=centres, slot_s=slot)
    for channel, states in zip(found.channels, idle.T, strict=True):
        truth = 1 - states.mean(), states[1:][~states[:-1]].mean(), states[1:][states[:-1]].mean()
        assert (channel.duty_cycle, channel.p01, channel.p11) == pytest.approx(truth, abs=0.02)

    activity = channel_activity(air.save(), centres, 100e3)
    rows = activity.times_s.searchsorted((np.arange(800) + 0.5) * slot) - 1
    assert (np.isinf(activity.snr_db[rows]) == idle).mean() > 0.995
    assert np.median(activity.snr_db[rows][~idle]) == pytest.approx(16, abs=0.7)
    assert (activity.times_s[0], activity.duration_s) == (0, 4)


MIXED = [(0.2, 0.8), (0.1, 0.95), (0.6, 0.4), (0.05, 0.7)]  # p01 and p11
CROWDED = [(0.05, 0.3), (0.04, 0.5), (0.06, 0.2)]
SPARSE = [(0.9, 0.85)] * 3


@pytest.mark.parametrize(
    ("chains", "spacing", "width", "snr_db"),
    [
        (MIXED, 200e3, 120e3, 15),
        (MIXED, 200e3, 120e3, 10),
        (MIXED, 200e3, 120e3, 30),
        (MIXED, 100e3, 85e3, 15),
        (MIXED, 50e3, 25e3, 20),
        (CROWDED, 200e3, 120e3, 15),
        (CROWDED, 60e3, 40e3, 25),
        (SPARSE, 150e3, 100e3, 15),
    ],
)
def test_independent_neighbours_are_found_and_listed_apart(band, chains, spacing, width, snr_db):
    air, slot, (p01, p11) = band(1e6, 0.75), 0.005, np.transpose(chains)
    offsets = spacing * (np.arange(len(chains)) - (len(chains) - 1) / 2)
    idle = np.ones((150, len(chains)), bool)
    for n in range(1, len(idle)):
        idle[n] = air.rng.random(len(chains)) < np.where(idle[n - 1], p11, p01)
    sent = [runs(~states) * slot for states in idle.T]
    for hz, spans in zip(offsets, sent, strict=True):
        for span in spans:
            air.send(*span, hz, snr_db + 10 * np.log10(width / air.rate), width)
    found = air.survey(slot_s=slot)
    assert [c.frequency_hz - CENTER for c in found.channels] == pytest.approx(offsets, abs=3e3)
    assert found.burst_count == sum(map(len, sent))
    for channel, states, spans in zip(found.channels, idle.T, sent, strict=True):
        truth = 1 - states.mean(), states[1:][~states[:-1]].mean(), states[1:][states[:-1]].mean()
        assert (channel.duty_cycle, channel.p01, channel.p11) == pytest.approx(truth, abs=0.01)
        own = [b for b in found.bursts if abs(b.frequency_hz - channel.frequency_hz) < width / 4]
        assert np.array([(b.start_s, b.end_s) for b in own]) == pytest.approx(spans, abs=1e-3)


def test_one_faint_burst_has_its_channel_beside_a_busy_one(band):
    air = band(1e6)
    air.send(0.1, 0.5, -200e3, 20, width=50e3)
    air.send(0.7, 0.702, 300e3, -10)
    found = air.survey()
    assert_bursts(found, [(0.1, 0.5, -200e3), (0.7, 0.702, 300e3)])
    centres = [channel.frequency_hz - CENTER for channel in found.channels]
    assert centres == pytest.approx([-200e3, 300e3], abs=4e3)


def test_a_burst_across_two_channels_stays_whole(band):
    air, sent = band(1e6), [(0.1, 0.3, -150e3), (0.4, 0.6, 150e3), (0.7, 0.72, 0)]
    for burst, width in zip(sent, [50e3, 50e3, 700e3], strict=True):
        air.send(*burst, 15, width)
    found = air.survey()
    assert_bursts(found, sent, hz=10e3)
    assert [c.duty_cycle for c in found.channels] == pytest.approx([0.22, 0.22], abs=0.005)


@pytest.mark.parametrize("baud", [300, 2400])
def test_fsk_that_never_pauses_is_one_channel(band, baud):
    air = band()
    tones = 60e3 * air.rng.choice([-1, 1], baud)
    air.send(0, 1, lambda times: tones[(times * baud).astype(int)], 20)
    (channel,) = [c for c in air.survey().channels if abs(c.frequency_hz - CENTER) < 70e3]
    assert channel.width_hz > 120e3
    assert channel.duty_cycle == pytest.approx(1, abs=0.005)


def test_fsk_is_one_channel_beside_another(band):
    air = band(1e6)
    tones = -200e3 + 40e3 * air.rng.choice([-1, 1], 2400)
    air.send(0.2, 0.6, lambda times: tones[(times * 2400).astype(int)], 15)
    air.send(0.4, 0.9, 0, 15, width=50e3)
    found = air.survey()
    assert_bursts(found, [(0.2, 0.6, -200e3), (0.4, 0.9, 0)], hz=10e3)
    assert [c.duty_cycle for c in found.channels] == pytest.approx([0.4, 0.5], abs=0.005)


def test_activity_of_a_channel_wider_than_the_recording(band, monkeypatch):
    air = band()
    for start in (0.1, 0.4, 0.7):
        air.send(start, start + 0.1, 0, 20, width=10e3)
    activity = channel_activity(air.save(), [CENTER], 5e6)
    assert activity.snr_db[:, 0] == pytest.approx([-np.inf, 20] * 3 + [-np.inf], abs=0.5)
    with pytest.raises(InputError, match=r"432\.875 MHz to 433\.125 MHz"):
        channel_activity(air.save(), [434e6], 5e6)
    monkeypatch.setattr(occupancy, "MAX_ACTIVITY_CELLS", 5)
    assert len(channel_activity(air.save(), [CENTER], 5e6).times_s) == 4


def test_too_many_bursts_end_the_survey_with_a_warning(band, monkeypatch, caplog):
    air = band(seconds=2)
    for start in np.arange(0.1, 1.9, 0.1):
        air.send(start, start + 0.05, 0, 20, width=10e3)
    monkeypatch.setattr(iq, "MAX_BURSTS", 3)
    found = air.survey()
    assert found.duration_s < 1.1
    assert found.channels[0].duty_cycle == pytest.approx(0.475, abs=0.01)
    assert "stopped after 3 bursts" in caplog.text


@pytest.mark.parametrize("pause", [1200, 2000, 2600, 4000])
def test_our_own_frames_with_brief_pauses_are_one_burst_each(band, pause):
    air, header = band(5e6, 0.15), DataHeader(1, 2, 0, 0, *Format.named("siso-qpsk-1/2"), 283)
    starts = range(1000, len(air.samples) - 6000, 5280 + pause)
    for start in starts:
        air.samples[start : start + 5280] += 0.6 * data_frame(header, air.rng.bytes(283), 1)[0]
    found = air.survey()
    assert_bursts(found, [(n / 5e6, (n + 5280) / 5e6, 0) for n in starts], 1e-4, 200e3)
    assert not found.carriers
    assert len(found.channels) == 1
    assert found.noise_floor_db == pytest.approx(-40, abs=0.6)
