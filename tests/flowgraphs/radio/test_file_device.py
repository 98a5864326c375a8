import json
import re

import numpy as np
import pytest
import sigmf
from support import cogradio, cogradio_json, plan, read_log, sets, shared_file

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.iq.recording import RecordingWriter
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.radio.file_diagnosis import no_frames_notice

FILE = "radio.profile=file"


def outcomes(log):
    return {
        line["frame_id"]: (line["slot"], line["method"], line["outcome"])
        for line in read_log(log)[1]
        if line["outcome"]
    }


def test_a_recorded_run_replays_with_the_same_crc_results(config, tmp_path):
    settings = sets("radio.record=air", "scenario.doppler_hz=80", "link.theta_min=0.5")
    live = cogradio_json("run", config, "--slots", 200, "--log", tmp_path / "live", *settings)
    assert live["outcomes"]["nack"] > 10
    sigmf.fromfile(str(tmp_path / "air.sigmf-meta")).validate()
    cogradio("run", config, "--log", tmp_path / "replay", *sets(FILE, "radio.input=air.sigmf-meta"))
    assert outcomes(tmp_path / "replay") == outcomes(tmp_path / "live")
    assert "exists" in cogradio("run", config, "--slots", 1, *settings, status=2).stderr


def test_what_is_written_can_be_read(config):
    method = ("link.policy=fixed", "link.method=siso-256qam-uncoded", "radio.antennas=1x1")
    written = cogradio_json("run", config, "--slots", 150, *sets(FILE, "radio.output=out", *method))
    assert written["outcomes"]["timeout"] == 150
    read = cogradio_json("run", config, *sets(FILE, "radio.input=out.sigmf-data"))
    assert (read["psr"], read["methods"]) == (1, {"siso-256qam-uncoded": 150})


def test_a_recording_of_other_signals_holds_no_frames(config):
    recording = shared_file("data/iq_adsb_1090M_2000k.sigmf-meta")
    figures = cogradio_json("run", config, *sets(FILE, f"radio.input={recording}"))
    assert (figures["frames"], figures["psr"]) == (0, None)
    assert figures["slots"] > 10


@pytest.mark.parametrize(
    ("fields", "data", "cause"),
    [
        ({"core:datatype": "rf32_le"}, bytes(800), "complex samples"),
        ({"core:datatype": "cf32_le", "core:num_channels": 4}, bytes(800), "one or two channels"),
        ({"core:datatype": "nonsense"}, bytes(800), "not a usable"),
        ({"core:datatype": "cf32_le"}, b"", "not a usable"),
    ],
)
def test_unusable_recordings_are_refused(tmp_path, fields, data, cause):
    (tmp_path / "x.sigmf-meta").write_text(
        json.dumps({"global": fields, "captures": [], "annotations": []})
    )
    (tmp_path / "x.sigmf-data").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        plan(FILE, f"radio.input={tmp_path}/x")


def test_a_log_cannot_take_the_place_of_a_recording(config, tmp_path):
    run = ("run", config, "--slots", 3, "--force", "--log", tmp_path / "air.sigmf-data")
    assert "two outputs" in cogradio(*run, *sets("radio.record=air"), status=2).stderr
    cogradio("run", config, "--slots", 3, *sets("radio.record=air"))
    assert "one of the inputs" in cogradio(*run, *sets(FILE, "radio.input=air"), status=2).stderr


def frame(method="siso-qpsk-1/2"):
    """As one antenna hears it."""
    header = DataHeader(1, 2, 0, 0, *Format.named(method), 200)
    return data_frame(header, bytes(200), 2).sum(axis=0)


def record(path, *parts):
    """The settings of a 1x1 radio on a new recording of those parts, in noise, at 2 MS/s."""
    samples = np.hstack([np.zeros(500), *parts, np.zeros(500)])
    samples += np.random.default_rng(0).normal(0, 0.01, (len(samples), 2)) @ [1, 1j]
    RecordingWriter(path, 1, 2e6, 915e6).write(samples.astype(np.complex64)[np.newaxis])
    return FILE, "radio.antennas=1x1", f"radio.input={path}"


def test_a_lone_frame_is_found_in_a_long_recording(tmp_path):
    settings = record(tmp_path / "x", np.zeros(300_000), frame().conj(), np.zeros(700_000))
    setup = plan(*settings).setup
    assert no_frames_notice(setup, 1.0).startswith("no frames in x; I and Q are swapped")
    assert "the first 0.01 s of x; nothing stands out" in no_frames_notice(setup, 0.01)


@pytest.mark.parametrize(
    ("method", "remedy"),
    [
        ("stbc-qpsk-1/2", "set radio.antennas to 2x1"),
        ("vblast-qpsk-1/2", "two antennas"),
        ("siso-qpsk-uncoded", "cogradio methods"),
    ],
)
def test_frames_of_a_method_that_the_radio_lacks_are_named(tmp_path, method, remedy):
    notice = no_frames_notice(plan(*record(tmp_path / "x", frame(method))).setup, 1.0)
    assert method in notice
    assert remedy in notice


def test_a_run_that_ends_within_the_first_frame_blames_no_fault(tmp_path):
    setup = plan(*record(tmp_path / "x", frame())).setup
    assert "middle of the first frame" in no_frames_notice(setup, 0.0015)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("frames_swapped", "I and Q are swapped"), ("frames_cfo", r"carrier offset is \+(70|69.9)")],
)
def test_the_faults_of_ordinary_recordings_are_named(name, cause):
    recording = shared_file(f"data/ordinary/{name}.sigmf-meta")
    setup = plan(FILE, "radio.antennas=1x1", f"radio.input={recording}").setup
    assert re.search(cause, no_frames_notice(setup, 1.0))


def test_only_a_run_without_frames_says_why(config, tmp_path):
    swapped = cogradio("run", config, *sets(*record(tmp_path / "swapped", frame().conj())))
    assert "I and Q are swapped" in swapped.stderr
    clean = cogradio("run", config, *sets(*record(tmp_path / "clean", frame())))
    assert "no frames" not in clean.stderr
