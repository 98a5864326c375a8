import pytest
from support import cogradio, plan, sets

from cogradio.flowgraphs.radio.trace_coverage import coverage_notice


@pytest.fixture
def trace(tmp_path):
    (tmp_path / "drive.csv").write_text("time_s,snr_db\n0,20\n500,10\n")
    return f"scenario.trace={tmp_path / 'drive.csv'}"


def test_a_short_run_is_told_the_speed_that_covers_its_trace(trace):
    notice = coverage_notice(plan(trace, "scenario.trace_speed=2").setup, 3.0)
    assert "first 6 s of the 1000 s in drive.csv (0.6%)" in notice
    assert "scenario.trace_speed=334 " in notice


def test_other_runs_are_told_nothing(trace):
    assert coverage_notice(plan(trace, "scenario.trace_speed=334").setup, 3.0) is None
    assert coverage_notice(plan(trace).setup, 500.0) is None
    assert coverage_notice(plan(trace).setup, 0.0) is None
    assert coverage_notice(plan().setup, 3.0) is None


@pytest.mark.parametrize("command", [["run"], ["compare", "--seeds=1", "--policies=olla,minstrel"]])
def test_the_commands_say_it_once(config, trace, command):
    done = cogradio(*command, config, "--slots", 20, *sets("radio.profile=model", trace))
    assert done.stderr.count("scenario.trace_speed=") == 1
