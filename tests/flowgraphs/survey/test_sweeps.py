import gzip

import numpy as np
import pytest
from support import cogradio, shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey.activity import channel_activity
from cogradio.flowgraphs.survey.sources import open_recording
from cogradio.flowgraphs.survey.survey import survey
from cogradio.flowgraphs.survey.sweeps import lines as sweep_lines
from cogradio.flowgraphs.survey.sweeps import survey as sweeps

FOUR_BURSTS = [(20, 70), (120, 170), (220, 270), (320, 370)]
BUSY = (np.arange(40) - 2) % 10 < 5  # in those bursts, of sweeps 10 s apart


def noise(sweeps, bins, averaged=200, seed=0):
    """Power [sweep, bin] with a mean of 0 dB."""
    return np.random.default_rng(seed).gamma(averaged, 1 / averaged, (sweeps, bins))


def with_bursts(bins=60, averaged=200):
    """Bin 29 is 30 dB up while busy."""
    power = noise(40, bins, averaged)
    power[BUSY, 29] = 1000
    return power


def row(seconds, low, high, step, levels):
    time = np.datetime64("2024-03-31T01:58:00") + int(seconds)
    cells = ", ".join(f"{db:.2f}" for db in 10 * np.log10(levels))
    return f"{str(time).replace('T', ', ')}, {low:.0f}, {high:.0f}, {step:.2f}, 20, {cells}\n"


def rtl_power(power, hops=1, times=None):
    """Rows of 10 kHz bins from 433 MHz, each with its last bin twice."""
    times = 10 * np.arange(len(power)) if times is None else times
    span = power.shape[1] // hops * 1e4
    return [
        row(seconds, 433e6 + hop * span, 433e6 + (hop + 1) * span, 1e4, [*levels, levels[-1]])
        for seconds, sweep in zip(times, power, strict=True)
        for hop, levels in enumerate(np.split(sweep, hops))
    ]


def hackrf_sweep(power):
    """Rows of five 1 MHz bins from 2.4 GHz, interleaved. The time changes in mid-sweep."""
    hops = power.shape[1] // 5
    order = np.arange(hops).reshape(-1, 4)[:, [0, 2, 1, 3]].ravel()
    return [
        row(10 * n + (hop > 6), 2400e6 + 5e6 * hop, 2405e6 + 5e6 * hop, 1e6, sweep[5 * hop :][:5])
        for n, sweep in enumerate(power)
        for hop in order
    ]


@pytest.fixture
def sense(tmp_path):
    def sense(rows):
        (tmp_path / "s.csv").write_text("".join(rows))
        return survey(open_recording(tmp_path / "s.csv"))

    return sense


def spans(found):
    return [(burst.start_s, burst.end_s) for burst in found.bursts]


def test_each_tools_bin_centres(sense):
    assert sense(rtl_power(with_bursts(), 3)).bursts[0].frequency_hz == 433.29e6
    assert sense(hackrf_sweep(with_bursts())).bursts[0].frequency_hz == 2429.5e6


@pytest.mark.parametrize("crop", [0, 0.2, 0.25, 0.3, 0.35])
def test_rtl_power_crops_about_the_tuned_frequency(sense, crop):
    spectrum = np.ones(64)
    spectrum[32 + 5] = 100  # five bins above 100 MHz
    kept = spectrum[int(32 * crop) : 64 - int(32 * crop)]
    half = int(64 * (1 - crop)) * 1e4 / 2
    found = sense([row(0, 100e6 - half, 100e6 + half, 1e4, [*kept, kept[-1]])])
    assert [carrier.frequency_hz for carrier in found.carriers] == [100.05e6]


def test_a_hop_of_one_bin_is_centred_on_the_hop(sense):
    found = sense(rtl_power(noise(3, 2), hops=2))
    assert [channel.frequency_hz for channel in found.channels] == [433.005e6, 433.015e6]


@pytest.mark.parametrize("rows", [rtl_power(with_bursts(), 3), hackrf_sweep(with_bursts())])
def test_a_cut_anywhere_in_the_last_row(sense, caplog, rows):
    for length in range(1, len(rows[-1]) - 1):
        caplog.clear()
        found = sense([*rows[:-1], rows[-1][:length]])
        assert (spans(found), found.carriers) == (FOUR_BURSTS, [])
        assert caplog.text.count(f"line {len(rows)}: the last row is cut short") == 1
    caplog.clear()
    assert sense([*rows[:-1], rows[-1].rstrip()]) == sense(rows)
    assert not caplog.text


@pytest.mark.parametrize("skipped", [1, 2])
def test_a_file_that_begins_in_mid_sweep(sense, skipped):
    assert spans(sense(rtl_power(with_bursts(), 3)[skipped:])) == FOUR_BURSTS


@pytest.mark.parametrize("missing", [[0], [0, 1, 2], [4, 5], [5, 17], [11, 12], [36, 37, 50]])
def test_rows_that_hackrf_sweep_dropped(sense, missing):
    rows = [text for n, text in enumerate(hackrf_sweep(with_bursts())) if n not in missing]
    assert spans(sense(rows)) == FOUR_BURSTS


def test_rows_in_any_order_within_a_sweep(sense):
    rows = np.reshape(rtl_power(with_bursts(), 6), (40, 6))
    assert sense(np.random.default_rng(0).permuted(rows, axis=1).ravel()) == sense(rows.ravel())


@pytest.mark.parametrize("shift", [3600, -3600])
@pytest.mark.parametrize("period", [1, 10, 900, 3600])
def test_daylight_saving(sense, caplog, shift, period):
    times = period * np.arange(40) + shift * (np.arange(40) >= 24)
    found = sense(rtl_power(with_bursts(), times=times))
    assert np.allclose(spans(found), np.multiply(FOUR_BURSTS, period / 10))
    assert "after sweep 24; this is taken for daylight saving" in caplog.text


def test_no_burst_lasts_through_a_pause(sense):
    power = with_bursts()
    power[:, 5] = 1000
    found = sense(rtl_power(power, times=10 * np.arange(40) + 5000 * (np.arange(40) >= 24)))
    assert spans(found) == [(20, 70), (120, 170), (220, 240), (5240, 5270), (5320, 5370)]
    assert len(found.carriers) == 1


def test_gzipped_sweeps(tmp_path, sense, caplog):
    rows = rtl_power(with_bursts(), 3)
    packed = gzip.compress("".join(rows).encode())
    path = tmp_path / "s.csv.gz"
    path.write_bytes(packed)
    assert survey(open_recording(path)) == sense(rows)
    activity = channel_activity(path, [433.29e6], 1e4)
    assert (np.isfinite(activity.snr_db[:, 0]) == BUSY).all()
    path.write_bytes(packed[:-100])
    assert spans(survey(open_recording(path))) == FOUR_BURSTS
    assert "ends early" in caplog.text
    path.write_bytes(packed[:-8] + bytes(8))
    with pytest.raises(InputError, match="damaged"):
        survey(open_recording(path))


@pytest.mark.parametrize(("filler", "cause"), [("#" * 99 + "\n", "100 times"), ("0", "a line of")])
def test_gzip_that_expands_too_far(tmp_path, filler, cause):
    text = rtl_power(noise(1, 4))[0] + filler * (2**25 // len(filler))
    (tmp_path / "s.csv.gz").write_bytes(gzip.compress(text.encode()))
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / "s.csv.gz")


def test_files_past_the_limits(sense, monkeypatch):
    rows = rtl_power(with_bursts())
    monkeypatch.setattr(sweeps, "_MAX_CELLS", 2000)
    with pytest.raises(InputError, match="more than 2,000 readings"):
        sense(rows)
    monkeypatch.setattr(sweep_lines, "_SMALL_TEXT", 0)
    monkeypatch.setattr(sweep_lines, "_MAX_TEXT", 100)
    with pytest.raises(InputError, match="of text; split it"):
        sense(rows)


@pytest.mark.parametrize("averaged", [1, 3, 200])
@pytest.mark.parametrize("shape", [(1, 6000), (2, 2000), (300, 20)])
def test_noise_alone(sense, averaged, shape):
    for seed in range(3):
        found = sense(hackrf_sweep(noise(*shape, averaged, seed)))
        assert (found.bursts, found.carriers) == ([], [])
        assert found.noise_floor_db == pytest.approx(0, abs=0.4)


@pytest.mark.parametrize("duty", [0.3, 0.6, 0.85])
@pytest.mark.parametrize("bins", [2, 16])
def test_a_narrow_channel_that_is_often_in_use(sense, duty, bins):
    rng = np.random.default_rng(1)
    levels_db = rng.exponential(4, 450) * (rng.random(450) < duty)
    found = sense(rtl_power(noise(450, bins, 10_000) * 10 ** (levels_db[:, np.newaxis] / 10)))
    assert found.noise_floor_db == pytest.approx(0, abs=0.05)
    assert found.channels[0].duty_cycle == pytest.approx(np.mean(levels_db > 6), abs=0.01)


def fm_station(bins, snr_db, depth):
    """Power [sweep, bin] of a station in mid-band, whose width follows its programme."""
    widths = 0.15 * (1 + depth * np.random.default_rng(2).uniform(-1, 1, (40, 1)))
    return 10 ** ((snr_db - 33 * abs(np.arange(bins) / bins - 0.5) / widths) / 10)


@pytest.mark.parametrize("averaged", [4, 30, 200])
@pytest.mark.parametrize("bins", [32, 1024])
@pytest.mark.parametrize(("snr_db", "depth"), [(25, 0.1), (33, 0.3), (50, 0.7)])
def test_a_station_that_never_pauses(sense, averaged, bins, snr_db, depth):
    found = sense(rtl_power(noise(40, bins, averaged) * (1 + fm_station(bins, snr_db, depth))))
    assert found.bursts == []
    (carrier,) = found.carriers
    assert carrier.frequency_hz == pytest.approx(433e6 + bins * 5e3, abs=bins * 50)


@pytest.mark.parametrize(("averaged", "snr_db"), [(1, 25), (50, 5)])
def test_a_carrier_that_fades_below_the_threshold(sense, averaged, snr_db):
    signal = 10 ** (snr_db / 10) * (abs(np.arange(100) - 50) < 5)
    found = sense(rtl_power(noise(200, 100, averaged) * (1 + signal)))
    assert (len(found.carriers), found.bursts) == (1, [])


@pytest.mark.parametrize("place", [83, 90, 110])
def test_bursts_on_and_beyond_a_stations_skirt(sense, place):
    power = noise(40, 128) * (1 + fm_station(128, 33, 0.3))
    power[BUSY, place] += 1000
    found = sense(rtl_power(power))
    assert (len(found.carriers), spans(found)) == (1, FOUR_BURSTS)


def test_weaker_bursts_in_the_bin_next_to_a_carrier(sense):
    power = with_bursts()
    power[:, 28] = 10_000
    found = sense(rtl_power(power))
    assert (len(found.carriers), spans(found)) == (1, FOUR_BURSTS)


def test_bursts_on_a_raised_floor_are_no_carrier(sense):
    power = noise(40, 60)
    power[:, 29] *= np.where(np.arange(40) % 10 < 8, 1000, 2.5)
    found = sense(rtl_power(power))
    assert (found.carriers, found.burst_count) == ([], 4)


@pytest.mark.parametrize(
    "name",
    ["rtl.csv.gz", "rtl_cut.csv", "rtl_cutnumber_plus1.csv", "rtl_split.csv", "rtl_dst_spring.csv"],
)
def test_ordinary_rtl_power_files(caplog, name):
    found = survey(open_recording(shared_file(f"data/ordinary/{name}")))
    assert spans(found) == FOUR_BURSTS
    assert ("last row" in caplog.text) == ("cut" in name)


@pytest.mark.parametrize(
    ("name", "floor_db", "bursts", "carriers"),
    [("hackrf_firstgap", -65, 4, 0), ("noise_only_hackrf3", -60, 0, 0), ("steady_fm", -31, 0, 1)],
)
def test_ordinary_bands(name, floor_db, bursts, carriers):
    found = survey(open_recording(shared_file(f"data/ordinary/{name}.csv")))
    assert found.noise_floor_db == pytest.approx(floor_db, abs=0.2)
    assert (found.burst_count, len(found.carriers)) == (bursts, carriers)


def test_the_ordinary_narrow_channel():
    found = survey(open_recording(shared_file("data/ordinary/narrow_channel.csv")))
    assert found.noise_floor_db == pytest.approx(-11, abs=0.05)
    assert [round(450 * channel.duty_cycle) for channel in found.channels] == [32, 32]


def test_the_command_notes_a_cut_row_apart_from_its_results(tmp_path):
    (tmp_path / "s.csv").write_text("".join(rtl_power(with_bursts()))[:-4])
    done = cogradio("sense", tmp_path / "s.csv")
    assert "last row" in done.stderr
    assert "bursts       4" in done.stdout
