import numpy as np
import pytest
from support import plan, shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.channels import build_channels
from cogradio.flowgraphs.sim.traces.reader import read_trace


def read(tmp_path, text):
    (tmp_path / "trace.csv").write_bytes(text.encode())
    return read_trace(tmp_path / "trace.csv", (2, 2))


@pytest.mark.parametrize(
    "text",
    [
        "time_s,snr_db\n0,25\n1.5,-8.5\n",
        "time_s,snr_db\n(s),(dB)\n0 s,25 dB\n1.5 s,-8.5dB\n",
        "\ufeffTime_s;SNR_dB\r\n0;25\r\n\r\n1,5;-8,5\r\n;\r\n",
        'Drive test, day 2\n\n"SNR (dB)"\tnote\t"Time (s)"\n25\t\t100\n−8.5\tbridge\t101.5',
        "# time_s snr_db\n0   25\n# a remark\n 1.5 -8.5\n",
        'time_s,snr_db\nseconds,db\n"1,200.5",25\n1202,"-8,5"\n',
        "time_s;snr_db\n1.200,5;25\n1\xa0202;-8,5\n",
        "time_s, snr_db,\r0, 25,\r1.5e0, -8.5,\r",
    ],
)
def test_csv_as_people_save_it(tmp_path, text):
    trace = read(tmp_path, text)
    assert (list(trace.times), list(trace.rows)) == ([0, 1.5], [25, -8.5])


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no header"),
        ("time_s,snr_db\n#DIV/0!,25\n1,8\n", "line 2: time_s is '#DIV/0!'"),
        ("0,25\n1,8\n", "no header"),
        ("time_s,snr_db\n", "no rows"),
        ("time_s,snr_db\n0,25\n1,high\n", "line 3: snr_db is 'high'"),
        ('time_s,snr_db\n"1,200",25\n', "line 2: time_s is '1,200'"),
        ("time_s,snr_db\n0,inf\n", "line 2: snr_db is inf"),
        ("time_s,snr_db\n2,25\n1,8\n", "line 3: time_s goes back"),
        ("time_s,snr_db\n0,5,25,5\n", "decimal mark"),
    ],
)
def test_bad_csv_names_the_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)


def test_each_row_holds_until_the_next_and_the_trace_repeats(tmp_path):
    trace = read(tmp_path, "time_s,snr_db\n10,25\n11,8\n13,20\n")
    assert [trace.row_at(time_s) for time_s in (0, 0.99, 1, 2.9, 3, 4.9, 5, 6)] == [
        0,
        0,
        1,
        1,
        2,
        2,
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("arrays", "cause"),
    [
        ({"t": [0]}, "needs the arrays t and h"),
        ({"t": [0, 1], "h": np.ones((3, 30, 2, 2))}, "a row for each"),
        ({"t": [0], "h": np.ones((1, 30, 2, 1))}, "1x2 channel"),
        ({"t": [0], "h": np.full((1, 30, 2, 2), np.nan)}, "NaN"),
        ({"t": [1, 0], "h": np.ones((2, 30, 2, 2))}, "back in time"),
        ({"t": [0], "h": np.array([{}])}, "not a NumPy archive of numbers"),
    ],
)
def test_bad_npz_names_the_cause(tmp_path, arrays, cause):
    np.savez(tmp_path / "h.npz", **arrays)
    with pytest.raises(InputError, match=cause):
        read_trace(tmp_path / "h.npz", (2, 2))


def test_a_damaged_npz_is_refused(tmp_path):
    path = tmp_path / "h.npz"
    np.savez_compressed(path, t=np.arange(50), h=np.random.default_rng(0).random((50, 30, 2, 2)))
    whole = path.read_bytes()
    for damaged in (b"", whole[:9000], whole[:400] + bytes(200) + whole[600:]):
        path.write_bytes(damaged)
        with pytest.raises(InputError, match="damaged"):
            read_trace(path, (2, 2))


def test_the_simulated_channel_has_the_measured_singular_values():
    path = shared_file("data/csi_intel5300_outdoor_fading.npz")
    trace = read_trace(path, (2, 2))
    (channel,) = build_channels(plan(f"scenario.trace={path}").setup.scenario, 1, (2, 2), 5e6, None)
    carriers = np.exp(-2j * np.pi * np.outer(np.linspace(-26, 26, 30), range(15)) / 64)
    for time_s in np.linspace(0.1, 8, 20):
        simulated = np.einsum("kd,rtd->krt", carriers, channel(time_s))
        ours, measured = (
            np.linalg.svd(h)[1] ** 2 for h in (simulated, trace.rows[trace.row_at(time_s)])
        )
        assert 10 * np.log10(ours.mean(axis=0) / measured.mean(axis=0)) == pytest.approx(
            [0, 0], abs=1
        )


def test_a_run_log_is_known_by_its_header_in_any_key_order(tmp_path):
    header = '{"config": "' + "x" * 500 + '", "format": "cogradio-run-log"}\n'
    assert list(
        read(tmp_path, header + '{"outcome": "ack", "snr_db": 7.5, "time_s": 3}\n').rows
    ) == [7.5]
