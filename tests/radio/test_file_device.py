import json

import pytest
import sigmf
from support import cogradio, cogradio_json, plan, read_log, sets, shared_file

from cogradio.engine.errors import InputError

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
