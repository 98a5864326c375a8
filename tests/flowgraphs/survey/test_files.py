import hashlib
import json
import subprocess
import sys
import tarfile
import zipfile

import numpy as np
import pytest
import sigmf
from support import cogradio, cogradio_json, shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.survey import findings
from cogradio.flowgraphs.survey.activity import channel_activity, check_recording
from cogradio.flowgraphs.survey.sources import open_recording
from cogradio.flowgraphs.survey.survey import survey
from cogradio.flowgraphs.survey.sweeps import bursts as sweep_bursts
from cogradio.flowgraphs.survey.sweeps import lines as sweep_lines
from cogradio.flowgraphs.survey.sweeps import survey as sweeps

DATATYPES = ["ci8", "cu8"] + [
    f"c{kind}_{order}e" for kind in ("f32", "f64", "i16", "u16", "i32", "u32") for order in "lb"
]


def capture(count=50_000):
    """Noise at -37 dBFS, and a tone at a tenth of the rate during the second fifth."""
    samples = 0.01 * np.random.default_rng(0).standard_normal(2 * count).view(complex)
    samples[count // 5 : 2 * count // 5] += 0.3 * np.exp(0.2j * np.pi * np.arange(count // 5))
    return samples


def encode(samples, datatype):
    kind, bits = datatype[1], int(datatype[2:].split("_")[0])
    parts = np.ascontiguousarray(samples).view(float)
    if kind != "f":
        parts = np.rint((parts + (kind == "u")) * 2 ** (bits - 1))
    return parts.astype(f"{'>' if datatype.endswith('be') else '<'}{kind}{bits // 8}").tobytes()


def write_pair(folder, data, datatype="cf32_le", captures=None, annotations=(), **fields):
    fields = {"datatype": datatype, "sample_rate": 1e5, "version": "1.2.0"} | fields

    def core(part):
        return {f"core:{key}": value for key, value in part.items()}

    captures = captures or [{"sample_start": 0, "frequency": 1e8}]
    parts = {"captures": [*map(core, captures)], "annotations": [*map(core, annotations)]}
    (folder / "x.sigmf-meta").write_text(json.dumps({"global": core(fields)} | parts))
    (folder / "x.sigmf-data").write_bytes(data)
    return folder / "x.sigmf-meta"


def bursts(path):
    found = survey(open_recording(path)).bursts
    return [(round(b.start_s, 3), round(b.end_s, 3), round(b.frequency_hz, -3)) for b in found]


@pytest.mark.parametrize("datatype", DATATYPES)
def test_samples_are_what_the_sigmf_library_reads(tmp_path, datatype):
    samples = capture(4000).reshape(-1, 2)
    path = write_pair(tmp_path, encode(samples, datatype), datatype, num_channels=2)
    ours = open_recording(path).read(300, 1000).T
    assert ours == pytest.approx(samples[300:1300], abs=0.006)
    assert np.allclose(ours, sigmf.fromfile(str(path)).read_samples(300, 1000), atol=1e-6)


@pytest.mark.parametrize("packing", ["", "gz", "xz", "zip"])
def test_archives(tmp_path, packing):
    data = encode(capture(), "ci16_le")
    write_pair(tmp_path, data, "ci16_le", sha512=hashlib.sha512(data).hexdigest())
    path = tmp_path / f"all.sigmf.{packing}".rstrip(".")
    with (
        zipfile.ZipFile(path, "w") if packing == "zip" else tarfile.open(path, f"w:{packing}") as to
    ):
        for name in ("x.sigmf-data", "x.sigmf-meta"):
            (to.write if packing == "zip" else to.add)(tmp_path / name, f"x/{name}")
    assert bursts(path) == [(0.1, 0.2, 100.01e6)]
    path.write_bytes(path.read_bytes()[:50_000])
    with pytest.raises(InputError, match="truncated"):
        open_recording(path)


def test_a_burst_on_any_channel_counts(tmp_path):
    samples = np.column_stack([np.resize(capture()[20_000:], 50_000), capture()])
    path = write_pair(tmp_path, encode(samples, "cf32_le"), num_channels=2)
    assert bursts(path) == [(0.1, 0.2, 100.01e6)]


def test_captures_with_their_own_centres_and_headers(tmp_path):
    captures = [
        {"sample_start": n * 50_000, "frequency": hz, "header_bytes": 5}
        for n, hz in enumerate([1e8, 2e8])
    ]
    path = write_pair(tmp_path, (b"title" + encode(capture(), "cf32_le")) * 2, captures=captures)
    assert bursts(path) == [(0.1, 0.2, 100.01e6), (0.6, 0.7, 200.01e6)]
    duties = [channel.duty_cycle for channel in survey(open_recording(path)).channels]
    assert duties == pytest.approx([0.2, 0.2], abs=0.002)
    with pytest.raises(InputError, match="retunes"):
        check_recording(path, [1e8])


@pytest.mark.parametrize(
    ("name", "datatype"),
    [
        ("g001_433.92M_100k.cu8", "cu8"),
        ("Gate-433920kHz-0.1Msps.CS8", "ci8"),
        ("433.92MHz_100ksps.cs16", "ci16_le"),
        ("gqrx_20240101_120000_433920000_100000_fc.raw", "cf32_le"),
    ],
)
def test_raw_files_are_described_by_their_names(tmp_path, name, datatype):
    (tmp_path / name).write_bytes(encode(capture(), datatype))
    assert bursts(tmp_path / name) == [(0.1, 0.2, 433.93e6)]
    assert survey(open_recording(tmp_path / name)).noise_floor_db == pytest.approx(-36.7, abs=0.7)


@pytest.mark.parametrize(
    ("name", "size", "cause"),
    [
        ("a_250k.cs16", 9999, "truncated"),
        ("a_250k.cu8", 0, "empty"),
        ("a_433M.cu8", 9000, "sample rate"),
        ("a_250k.bin", 9000, "--format"),
        ("a.sigmf-data", 9000, r"no .*a\.sigmf-meta"),
        ("a.sigmf-meta", 9, "not JSON"),
        ("a.csv", 9000, "no rows"),
    ],
)
def test_unusable_files(tmp_path, name, size, cause):
    (tmp_path / name).write_bytes(bytes(size))
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / name)


@pytest.mark.parametrize(
    "fields",
    [{"sha512": "0" * 128}, {"annotations": [{"sample_start": 0, "sample_count": 60_000}]}],
)
def test_metadata_reveals_a_cut_between_samples(tmp_path, fields):
    path = write_pair(tmp_path, encode(capture(), "cf32_le"), **fields)
    with pytest.raises(InputError, match="truncated"):
        bursts(path)
    path.with_suffix(".sigmf-data").unlink()
    with pytest.raises(InputError, match=r"no .*x\.sigmf-data"):
        bursts(path)


def write_sweeps(path, idle, averaged=50, per_second=0.1):
    """Twenty bins of 1 MHz at -60 dB, in two rows out of order; bin 3 is 20 dB up while busy."""
    levels = 10 * np.log10(
        np.random.default_rng(1).gamma(averaged, 1e-6 / averaged, (len(idle), 20))
    )
    levels[~idle, 3], levels[5, 7], levels[6, 8] = -40, np.nan, -np.inf
    with path.open("w") as file:
        for n, sweep in enumerate(levels):
            time = np.datetime64("2024-12-31T23:59:00") + int(n / per_second)
            for low in (10, 0):
                cells = ", ".join(f"{db:.2f}" for db in [*sweep[low : low + 10], sweep[low + 9]])
                band = f"{100 + low}000000, {110 + low}000000, 1000000.00"
                print(str(time).replace("T", ", "), band, 8, cells, sep=", ", file=file)
    return path


@pytest.mark.parametrize(("averaged", "per_second", "kept"), [(50, 0.1, 2**22), (1, 4, 4000)])
def test_a_markov_channel_in_sweeps(tmp_path, monkeypatch, averaged, per_second, kept):
    monkeypatch.setattr(sweeps, "_CELLS_IN_MEMORY", kept)
    monkeypatch.setattr(sweeps, "_SAMPLED_CELLS", kept)
    idle = np.cumsum(np.random.default_rng(2).random(400) < 0.2) % 2 == 0
    path = write_sweeps(tmp_path / "s.csv", idle, averaged, per_second)
    found = survey(open_recording(path))
    assert found.noise_floor_db == pytest.approx(-60, abs=1)
    assert found.slot_s == pytest.approx(1 / per_second)
    (busy,) = [channel for channel in found.channels if channel.duty_cycle]
    truth = 103e6, 1 - idle.mean(), idle[1:][~idle[:-1]].mean(), idle[1:][idle[:-1]].mean()
    assert (busy.frequency_hz, busy.duty_cycle, busy.p01, busy.p11) == pytest.approx(truth)
    assert found.burst_count == (np.diff(1 * idle, prepend=1) < 0).sum()

    activity = channel_activity(path, [104e6, 108e6], 2e6)
    assert activity.duration_s == pytest.approx(400 / per_second)
    assert activity.snr_db[:, 0] == pytest.approx(np.where(idle, -np.inf, 17), abs=1)
    assert np.isinf(activity.snr_db[:, 1]).all()


def test_a_pause_between_two_runs_of_quick_sweeps(tmp_path):
    text = write_sweeps(tmp_path / "s.csv", np.arange(40) // 4 != 5, per_second=4).read_text()
    (tmp_path / "s.csv").write_text(text.replace("23:59", "22:59") + text)
    found = survey(open_recording(tmp_path / "s.csv"))
    assert found.slot_s == pytest.approx(0.25)
    assert [burst.start_s for burst in found.bursts] == pytest.approx([5, 3605], abs=1)
    assert [burst.end_s - burst.start_s for burst in found.bursts] == pytest.approx([1, 1])


def test_sweeps_read_in_small_pieces_give_the_same_survey(tmp_path, monkeypatch):
    path = write_sweeps(tmp_path / "s.csv", np.arange(60) % 8 < 3)
    path.write_text(path.read_text().replace("-40.00", "nan", 2))
    whole = survey(open_recording(path), slot_s=20)
    monkeypatch.setattr(sweep_lines, "_BATCH", 300)
    monkeypatch.setattr(sweeps, "_BLOCK_CELLS", 50)
    assert survey(open_recording(path), slot_s=20) == whole
    assert whole.burst_count == 8
    path.write_text(path.read_text()[:-8] + "dB\n")
    with pytest.raises(InputError, match="line 120: truncated or damaged"):
        survey(open_recording(path))


def test_the_earliest_bursts_of_sweeps_are_listed_however_late_they_end(tmp_path, monkeypatch):
    for module in (findings, sweep_bursts):
        monkeypatch.setattr(module, "MAX_LISTED", 2)
    monkeypatch.setattr(sweeps, "_BLOCK_CELLS", 50)
    path = write_sweeps(tmp_path / "s.csv", np.arange(60) % 4 < 3)
    rows = [row.split(", ") for row in path.read_text().splitlines()]
    for row in rows[2:100:2]:
        row[10] = "-40"
    path.write_text("\n".join(map(", ".join, rows)))
    found = survey(open_recording(path))
    assert found.burst_count == 16
    assert [(burst.start_s, burst.end_s) for burst in found.bursts] == [(10, 500), (30, 40)]


def test_a_file_that_shrinks_while_it_is_read(tmp_path):
    (path := tmp_path / "a_100k.cf32").write_bytes(data := encode(capture(), "cf32_le"))
    file = open_recording(path)
    path.write_bytes(data[:100_001])
    with pytest.raises(InputError, match="truncated while"):
        survey(file)


def test_sweeps_from_a_spreadsheet_or_damaged(tmp_path):
    path = write_sweeps(tmp_path / "s.csv", np.arange(40) % 8 < 3)
    text, clean = path.read_text(), survey(open_recording(path))
    saved = text.replace(", ", ";").replace(".", ",").replace("nan", "-1,#J").replace("\n", "\r\n")
    path.write_text("\ufeffRoof survey\n\ndate;time;low\n" + saved + ";;;\n")
    assert survey(open_recording(path)) == clean
    path.write_text(saved.replace("2024-12-31", "31.12.2024").replace("2025-01-01", "1 Jan 2025"))
    assert survey(open_recording(path)) == clean
    path.write_text(text.replace("2025-01-01", "01/01/2025"))
    with pytest.raises(InputError, match="line 13: expected a time like"):
        survey(open_recording(path))
    path.write_text(text[:-30] + "\n" + text)
    with pytest.raises(InputError, match="line 80: truncated"):
        survey(open_recording(path))


@pytest.mark.parametrize(
    ("name", "bins", "floor", "busy"),
    [
        ("rtlpower_90-110M_fm", 120, -14.6, (0.25, 0.5)),
        ("rtlpower_80-1000M", 920, -23.8, (0.14, 0.2)),
        # Its median is -64.7 dB. The floor is the mean, 1.6 dB higher where nothing is averaged.
        ("hackrf_0-6000M_single", 6000, -63.1, (0.003, 0.02)),
    ],
)
def test_real_sweeps(name, bins, floor, busy):
    found = survey(open_recording(shared_file(f"data/sweep_{name}.csv")))
    assert len(found.channels) == bins
    assert found.noise_floor_db == pytest.approx(floor, abs=1)
    assert busy[0] < np.mean([channel.duty_cycle for channel in found.channels]) < busy[1]


def test_the_command(tmp_path):
    path, picture = tmp_path / "capture.bin", tmp_path / "waterfall.png"
    path.write_bytes(encode(capture(), "ci16_le"))
    flags = ("--format", "cs16", "--rate", "100k", "--center", "2.4 GHz")
    found = cogradio_json("sense", path, *flags, "--width", "20k", "--waterfall", picture)
    assert found["sample_rate"] == 1e5
    assert found["bursts"][0]["frequency_hz"] == pytest.approx(2400.01e6, abs=200)
    assert len(found["channels"]) == 5
    assert picture.read_bytes().startswith(b"\x89PNG")
    assert "too short to tell" in cogradio("sense", path, *flags).stdout
    assert "--rate" in cogradio("sense", path, "--rate", "fast", status=2).stderr


def test_checking_a_recording_loads_no_compiler(tmp_path):
    path = write_pair(tmp_path, encode(capture(), "cf32_le"))
    script = f"""
import pathlib, sys
from cogradio.flowgraphs.survey.activity import check_recording
check_recording(pathlib.Path({str(path)!r}), [1e8])
sys.exit('numba' in sys.modules)"""
    subprocess.run([sys.executable, "-c", script], check=True)
