"""A few of the faults that `cogradio bench faults` deals out by the hundred, and times."""

import pytest

from cogradio.lab.bench.harness.rig import running_rig
from cogradio.lab.bench.resilience.faults import inflict

QUICK = ("malformed", "oversized", "stalled subscriber", "bad reload", "full disk", "clock step")


@pytest.fixture(scope="module")
def rig():
    with running_rig() as rig:
        yield rig


def test_the_link_runs_on(rig):
    inflict(rig, (*QUICK, "stop radio", "stop daemon"), seed=1)
    assert "Traceback" not in rig.daemon.journal.read_text() + rig.radio.journal.read_text()


def test_either_process_may_die(rig):
    rig.ask("set", "spectrum.channels=[905M, 910M]")
    inflict(rig, ["kill radio"], seed=0)
    assert rig.ask("recent")["capabilities"]["channels_hz"] == [905e6, 910e6]
    inflict(rig, ["kill in a save"], seed=0)
    assert rig.ask("recent")["capabilities"]["channels_hz"] == [915e6]
    assert rig.ask("status")["start"] == "warm"
