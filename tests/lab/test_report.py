import json
from html.parser import HTMLParser

import pytest
from support import THREE_CHANNELS, cogradio, cogradio_json, plan, read_log, simulate

from cogradio.daemon.telemetry.run_log import RunLog
from cogradio.daemon.telemetry.run_log_segments import Segments
from cogradio.engine.errors import InputError
from cogradio.flowgraphs.sim.traces.reader import read_trace
from cogradio.lab.report.history import History
from cogradio.lab.report.page import render

SETTINGS = ("radio.profile=model", "link.policy=olla", *THREE_CHANNELS)
# Format 1 as it was first written. These must open for ever.
HEADER = {
    "format": "cogradio-run-log", "format_version": 1, "software": {"cogradio": "0.1.0"},
    "config": {"link": {"theta_min": 0.9}, "spectrum": {"channels": [905e6, 910e6]}},
    "seed": 0, "start": "cold", "waveform": "ofdm", "sample_rate": 5e6,
    "methods": [{"name": "a", "mode": "stbc", "rate": 2.0, "order": 0, "curve": None}],
}  # fmt: skip
LINE = {
    "utc": "2026-01-01T00:00:00.000001Z", "channel": 1, "frequency_hz": 910e6, "method": "a",
    "outcome": "ack", "frame_id": 0, "payload_bytes": 100, "snr_db": 12.5, "eigen_spread_db": None,
    "effective_snr_db": {}, "readings": [{"channel": 1, "energy_db": 0.1, "idle": True}],
}  # fmt: skip
LOST = {"outcome": "timeout", "snr_db": None}


def line(slot, **more):
    return LINE | {"slot": slot, "time_s": slot / 10} | more


def write(tmp_path, *lines, tail=""):
    (tmp_path / "log").write_text("".join(json.dumps(each) + "\n" for each in lines) + tail)
    return tmp_path / "log"


def test_what_is_written_is_still_format_1(tmp_path):
    config, setup = plan(*SETTINGS)
    with (tmp_path / "log").open("wb", buffering=0) as file:
        run_log = RunLog(file, config, setup.capabilities, 0)
        simulate(50, *SETTINGS, observers=[run_log])
        run_log.finish()
    header, lines = read_log(tmp_path / "log")
    assert header.keys() >= HEADER.keys() and header["format_version"] == 1
    assert all(each.keys() == line(0, power_db=0).keys() for each in lines)
    assert lines[0]["readings"][0].keys() == LINE["readings"][0].keys()


def test_the_segments_of_two_runs_add_up_to_their_figures(tmp_path):
    runs = []
    for theta_min in (0.9, 0.7):
        planned = plan(*SETTINGS, f"link.theta_min={theta_min}")
        with Segments(tmp_path / "log", 10**6) as segments:
            run_log = RunLog(segments, planned.config, planned.setup.capabilities, 0)
            run_log.on_change(100, {"link.policy": "rota"})
            runs.append(simulate(700, *SETTINGS, observers=[run_log]))
            run_log.finish()
    figures, run = History(tmp_path / "log").figures(), runs[0]
    assert (figures["runs"], figures["slots"], figures["theta_min"]) == (2, 1400, 0.8)
    assert figures["segments"] > 4
    assert figures["methods"] == {name: 2 * count for name, count in run["methods"].items()}
    for key in ("psr", "spectral_efficiency", "goodput_bps"):
        assert figures[key] == pytest.approx(run[key])
    assert [each["read_busy"] for each in figures["channels"]] == run["read_busy_per_channel"]
    assert [(each["slot"], each["text"]) for each in figures["events"]] == [
        (100, "link.policy: olla → rota"),
        (0, "cold start\nlink.policy: rota → olla\nlink.theta_min: 0.9 → 0.7"),
        (100, "link.policy: olla → rota"),
    ]


def test_a_first_format_log_with_bursts_and_a_cut_line(tmp_path):
    lines = [line(0), *[line(1, **LOST)] * 63, line(2), *(line(n, **LOST) for n in (3, 4, 5))]
    path = write(tmp_path, HEADER, *lines, tail='{"slot": 6, "ti')
    figures = History(path).figures()
    assert (figures["slots"], figures["frames"], figures["damaged_lines"]) == (6, 68, 1)
    assert figures["channels"] == [
        {"frequency_hz": 910e6, "sensed": 6, "read_busy": 0, "slots_used": 6}
    ]
    assert list(read_trace(path, (2, 2)).rows) == [12.5, 12.5, -30, -30, -30]


def test_joined_logs_are_a_trace_with_their_runs_end_to_end(tmp_path):
    path = write(tmp_path, HEADER, line(0), line(10), HEADER, line(0, snr_db=3), line(5, snr_db=4))
    trace = read_trace(path, (2, 2))
    assert (list(trace.times), list(trace.rows)) == ([0, 1, 1, 1.5], [12.5, 12.5, 3, 4])


def test_a_long_log_keeps_few_bins_and_events_but_every_change(tmp_path):
    lines = [line(n, notices=["late"]) for n in range(1, 5000)]
    moved = line(0, changes={"spectrum.channels": [1e8, 2e8]}, frequency_hz=2e8)
    history = History(write(tmp_path, HEADER, moved, *lines))
    assert len(history.bins) <= 320 and len(history.events) == 201
    assert history.events[0].text == "spectrum.channels: [905M, 910M] → [100M, 200M]"
    assert history.total.channel(2e8)["sensed"] == 5000


@pytest.mark.parametrize(
    "more", [{}, LOST, {"outcome": "fault"}, {"method": None, "outcome": None}]
)
def test_a_logs_text_stays_text_and_one_slot_is_enough(tmp_path, more):
    text = '"></title></svg><script src=x></script>'
    header = HEADER | {"methods": [{"name": text, "mode": text, "rate": 1, "order": 0}]}
    first = line(0, method=text, utc=text, notices=[text], changes={text: text}, linked=False)
    found, words, parser = set(), [], HTMLParser()
    parser.handle_starttag = lambda name, attributes: found.update([name, *dict(attributes)])
    parser.handle_data = words.append
    parser.feed(render(History(write(tmp_path, header, first | more)), text))
    assert "svg" in found and not found & {"script", "src", "link"}
    assert words.count(text) >= 2


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "no slots"),
        ([HEADER], "no slots"),
        ([line(0)], "not a run log"),
        ([HEADER | {"format_version": 2}], "newer cogradio"),
    ],
)
def test_what_is_no_log_is_named(tmp_path, lines, cause):
    with pytest.raises(InputError, match=cause):
        History(write(tmp_path, *lines))


def test_the_command_overwrites_nothing_unasked(tmp_path):
    path, page = write(tmp_path, HEADER, line(0)), tmp_path / "log.html"
    page.write_text("mine")
    assert "--force" in cogradio("report", path, status=2).stderr
    assert "inputs" in cogradio("report", path, "-o", path, "--force", status=2).stderr
    assert cogradio_json("report", path)["psr"] == 1 and page.read_text() == "mine"
    cogradio("report", path, "--force")
    assert page.read_text().startswith("<!doctype html>")
