import errno
import json
import threading

import pytest
from support import THREE_CHANNELS, plan, read_log, wait_for

from cogradio.daemon.telemetry import run_log_segments
from cogradio.daemon.telemetry.run_log import RunLog
from cogradio.daemon.telemetry.run_log_segments import Segments, closed_segments
from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import Choice, FrameResult, Peering, Reading, Report
from cogradio.flowgraphs.host.output_files import append_whole

PLAN = plan("radio.profile=model", *THREE_CHANNELS)


def open_log(file, start="cold"):
    return RunLog(file, PLAN.config, PLAN.setup.capabilities, 0, start)


def send(run_log, slots, frames=1, **more):
    for slot in slots:
        run_log.on_report(Report(slot, slot, 1, (Reading(1, 0, True),), Choice(1, 0), **more))
        for frame in range(frames):
            run_log.on_result(FrameResult(slot, slot, frame, 1, 0, 100, "ack"))


def logs(path):
    return [read_log(each) for each in (*closed_segments(path), path)]


def test_a_change_rides_on_the_first_line_of_its_slot(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as file:
        run_log = open_log(file, "warm")
        run_log.on_change(1, {"spectrum.channels": (1e8, 2e8)})
        send(run_log, range(2), frames=63, peering=Peering(True, 0))
        run_log.finish()
    header, lines = read_log(tmp_path / "log")
    assert (header["format_version"], header["start"]) == (1, "warm")
    assert [line["frequency_hz"] for line in lines] == [910e6] * 63 + [2e8] * 63
    assert [n for n, line in enumerate(lines) if "changes" in line] == [63]
    assert all(line["linked"] for line in lines)


def test_feedback_that_never_comes_does_not_hold_the_log_up(tmp_path):
    with (tmp_path / "log").open("wb", buffering=0) as file:
        run_log = open_log(file)
        send(run_log, [0], frames=0)
        send(run_log, [*range(1, 5000)])
        _, lines = read_log(tmp_path / "log")
    assert [line["slot"] for line in lines] == list(range(4999))
    assert lines[0]["outcome"] is None


def test_segments_keep_the_newest_lines_under_the_cap_across_restarts(tmp_path):
    path, other = tmp_path / "link.jsonl", tmp_path / "link.000001.jsonl"
    other.write_text("an experiment")
    for slots in (range(3000), range(3000, 4000)):
        with Segments(path, 500_000) as segments:
            run_log = open_log(segments)
            run_log.on_change(3500, {"link.theta_min": 0.5})
            send(run_log, slots)
            run_log.finish()
    assert 400_000 < sum(each.stat().st_size for each in tmp_path.iterdir()) <= 500_000 + 13
    kept = [line["slot"] for _, lines in logs(path) for line in lines]
    assert kept == list(range(kept[0], 4000)) and 0 < kept[0] < 3000
    for header, lines in logs(path):
        assert header["config"]["link"]["theta_min"] == (0.5 if lines[0]["slot"] > 3500 else 0.9)
    assert other.read_text() == "an experiment"


def test_only_a_services_own_log_is_taken_over(tmp_path):
    path = tmp_path / "log"
    with Segments(path, 10**6), pytest.raises(InputError, match="another daemon"):
        Segments(path, 10**6)
    with path.open("wb", buffering=0) as file:
        open_log(file)
    with pytest.raises(InputError, match="not a service's log"):
        Segments(path, 10**6)
    with pytest.raises(InputError, match="No such file"):
        Segments(tmp_path / "missing" / "log", 10**6)


def test_a_full_disk_costs_whole_lines_and_says_how_many(tmp_path, monkeypatch, caplog):
    path, append = tmp_path / "log", append_whole

    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with Segments(path, 10**7) as segments:
        run_log = open_log(segments)
        for start, way in ((0, append), (10, refuse), (20, append)):
            monkeypatch.setattr(run_log_segments, "append_whole", way)
            send(run_log, range(start, start + 10))
            run_log.finish()
            if way is refuse:
                wait_for(lambda: segments.dropped_lines == 10)
            elif not start:
                wait_for(lambda: path.read_text().count("\n") == 11)
    assert [(h["dropped_lines"], len(lines)) for h, lines in logs(path)] == [(0, 10), (10, 10)]
    assert "No space left" in caplog.text and "10 lines were dropped" in caplog.text


def test_a_stalled_disk_neither_blocks_nor_fills_memory(tmp_path, monkeypatch):
    disk, append = threading.Event(), append_whole
    monkeypatch.setattr(
        run_log_segments, "append_whole", lambda *given: disk.wait() and append(*given)
    )
    line = json.dumps({"filler": "x" * 10**5}).encode() + b"\n"
    with Segments(tmp_path / "log", 10**9) as segments:
        for _ in range(1000):
            segments.write(line)
        disk.set()
    assert segments.dropped_lines > 600
    assert sum(len(lines) for _, lines in logs(tmp_path / "log")) == 1000 - segments.dropped_lines
