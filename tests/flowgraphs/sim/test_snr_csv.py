"""CSV traces in the forms that loggers write."""

import numpy as np
import pytest
from support import plan, shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.channels import build_channels
from cogradio.flowgraphs.sim.scenario import CsvHints
from cogradio.flowgraphs.sim.traces.reader import read_trace


@pytest.fixture
def read(tmp_path):
    def read(text, **hints):
        path = tmp_path / f"{len(list(tmp_path.iterdir()))}.csv"
        path.write_text(text)
        return read_trace(path, (1, 1), CsvHints(**hints))

    return read


def table(name, *times):
    return f"{name},SNR\n" + "".join(f'"{time}",{n}\n' for n, time in enumerate(times))


@pytest.mark.parametrize(
    "text",
    [
        "Timestamp,RSRP,SNR\n0,-90,25\n2,-91,-8\n",
        "Time;SINR (dB);ping time\n0;25;40\n2;-8;30\n",
        "t\tlte_rssnr\n0\t25\n1\t2147483647\n2\t-8\n",
        "GPS Time,nr_ssSinr,snr_threshold\n0,25,3\n2,-8,3\n",
        "timeMillis,Signal-to-noise ratio\n0,25\n2000,-8\n",
        "Time,SNR\n[ms],[dB]\n0,25\n2000,-8\n",
        "Time, s;SNR, dB\n0;25\n2;-8\n",
        "Time (s) Speed (m/s) SNR (dB)\n0 3 25\n2 4 -8\n",
        "pub_time(ms) sinr(db)\n1722419206673 25 1.5 7\n1722419208673 -8 1.5 7\n",
        "Date,Time,SNR\n31.12.2023,23:59:59,25\n01.01.2024,00:00:01,-8\n",
        "Date,SNR\n2024-01-01 12:00:00,25\n2024-01-01 12:00:02,-8\n",
        "SNR over time\nDrive test: time, SNR\nTime,SNR\n0,25\nTime,SNR\n2,-8\n#eof\n",
        "Time,SNR\n-1,-\n0,25\n0.2,\n0.4,N/A\n0.6,nan\n,3\n0.8,#N/A\n2,-8\n3",
        "time_s,Timestamp,snr_db,SINR\n0,5,25,1\n2,9,-8,1\n",
    ],
)
def test_columns_are_found_by_their_usual_names(read, text):
    trace = read(text)
    assert list(trace.times) == pytest.approx([0, 2])
    assert list(trace.rows) == [25, -8]


@pytest.mark.parametrize(
    ("first", "second", "seconds"),
    [
        ("2019.12.16_13.59.59", "2019.12.16_14.00.01", 2),
        ("2019-12-31T23:59:59.750Z", "2020-01-01T00:00:00Z", 0.25),
        ("2024-10-27T02:59:59+02:00", "2024-10-27T02:00:01+01:00", 2),
        ("2024-01-02 12:00:00,250", "2024-01-03 12:00:00,750", 86_400.5),
        ("2024/01/02 12:00:00:250", "2024/01/02 12:00:01:000", 0.75),
        ("2024-01-02_12-00-59", "2024-01-02_12-01-00", 1),
        ("20240131235959", "20240201000001", 2),
        ("Sat Aug 20 23:59:58 IST 2022", "Sun Aug 21 00:00:01 IST 2022", 3),
        ("16-Dec-2019 13:40:04", "16-Dec-2019 13:40:05.5", 1.5),
        ("12/31/2023 11:59:59 PM", "1/1/2024 12:00:01 AM", 2),
        ("12/01/2024 23:59:59", "13/01/2024 00:00:01", 2),
        ("01/02/2024 12:00:00", "01/02/2024 13:00:00", 3600),  # the same in either order
        ("12-16 13:40:04.125", "12-16 13:40:05.125", 1),
        ("23:59:58.5", "00:00:01", 2.5),
        ("11:59:59 AM", "12:00:01 PM", 2),
        ("23:00:00", "25:00:00", 7200),
        ("59:59.5", "00:01.0", 1.5),
        ("1704110400", "1704110402.5", 2.5),
        ("1704110400000", "1704110400250", 0.25),
        ("1704110400000000", "1704110400250000", 0.25),
        ("1704110400000000000", "1704110400250000000", 0.25),
        ("0 ms", "250 ms", 0.25),
    ],
)
def test_times_as_loggers_write_them(read, first, second, seconds):
    trace = read(table("Timestamp", first, second))
    assert list(trace.times) == pytest.approx([0, seconds], abs=1e-6)


def test_rows_that_share_a_timestamp_share_its_tick(read):
    trace = read(table("Time", "12:00:00", "12:00:00", "12:00:05", "12:00:06", "12:00:06"))
    assert list(trace.times) == [0, 0.5, 5, 6, 6.5]


def test_a_step_may_be_written_as_two_rows_at_one_elapsed_time(read):
    trace = read("time_s,snr_db\n0,10\n5,10\n5,20\n9,20\n")
    assert trace.rows[trace.row_at(5)] == 20


@pytest.mark.parametrize(
    ("text", "cause", "hint", "seconds"),
    [
        ("Time,SNR,SINR\n0,9,0\n2,9,1\n", "'SNR', 'SINR'", {"snr_column": "sinr"}, 2),
        ("tx_time(ms),rx_time(ms),SNR\n0,0,0\n1,2,1\n", "2 time", {"time_column": "rx_time"}, 2e-3),
        ("Zeit,SNR\n0,0\n2,1\n", "no time column among Zeit, SNR", {"time_column": "Zeit"}, 2),
        ("Time,Level\n0,0\n2,1\n", "no SNR column", {"snr_column": "Level"}, 2),
        (table("Time", 1000, 2000), "no unit", {"time_unit": "ms"}, 1),
        (table("Time", 45292.5, 45292.5001), "no unit", {"time_unit": "day"}, 8.64),
        (table("Time", "13:40", "13:42"), "seconds or in minutes", {"time_unit": "min"}, 120),
        (
            table("Time", "01/02/2024 23:59:59", "02/02/2024 00:00:01"),
            "line 3.*day and the month",
            {"date_order": "dmy"},
            2,
        ),
    ],
)
def test_an_ambiguous_file_names_the_key_that_settles_it(read, text, cause, hint, seconds):
    (key,) = hint
    with pytest.raises(InputError, match=f"{cause}.*scenario.trace_{key}"):
        read(text)
    trace = read(text, **hint)
    assert list(trace.times) == pytest.approx([0, seconds])
    assert list(trace.rows) == [0, 1]


def test_a_power_ratio_becomes_decibels(read):
    assert list(read("Time,SNR (linear)\n0,100\n1,0.1\n").rows) == [20, -10]
    with pytest.raises(InputError, match="trace_snr_unit"):
        read("Time,SNR\n0,1000\n")
    assert list(read("Time,SNR\n0,1000\n", snr_unit="linear").rows) == [30]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("Time,SNR\n0,-\n1,-\n", "no rows with values"),
        (table("Time", "12:00:05", "12:00:04"), "line 3: Time goes back"),
        (table("Time", "2024-02-28 12:00:00", "2024-02-30 12:00:00"), "line 3: Time is"),
        (table("Time", "2024-02-28 12:00:00", "12:00:01"), "line 3: Time is"),
        (table("Time", "2024-02-28", "2024-02-29"), "line 2: Time is"),
        (table("Time", "1.70411E+12", "1.70411E+12"), "the same in every row"),
        (table("Time", 134058, 134059, 134100, 134101), "without its colons"),
        ('Time,SNR,note\n0,1,"a\n1,2,b\n2,3,c\n', "never closed"),
        ("\x1b\x0f,t\n", "no header"),
        ('"time" "snr"\n"1" 0 25\n"2" 5 20\n', "3 cells under 2 columns"),
        ("time cqi snr rsrq\n0 7 25 -9\n1 20 -9\n", "line 3: 3 cells under 4 columns"),
    ],
)
def test_a_faulty_file_names_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_the_scenarios_keys_reach_the_channel(tmp_path):
    (tmp_path / "drive.csv").write_text("Time,SNR,SINR\n0,1,20\n1000,1,40\n")
    keys = (f"trace={tmp_path}/drive.csv", "trace_snr_column=SINR", "trace_time_unit=ms")
    scenario = plan(*(f"scenario.{key}" for key in keys)).setup.scenario
    (channel,) = build_channels(scenario, 1, (1, 1), 5e6, None)
    assert [abs(channel(time_s).item()) for time_s in (0.9, 1.1)] == pytest.approx([10, 100])


def test_a_g_nettrack_log():
    trace = read_trace(shared_file("data/ordinary/drive_log.csv"), (2, 2))
    np.testing.assert_array_equal(trace.times, range(20))
    np.testing.assert_array_equal(trace.rows, [10, 11, 12, 13, 14] * 4)
