import sys

import pytest
from support import plan

from cogradio.daemon.radio.child import RadioProcess, plan_launch
from cogradio.daemon.radio.client import RadioGoneError, RadioLostError


def test_a_radio_that_is_slow_to_exit_still_gives_its_reason(tmp_path, monkeypatch):
    (radio := tmp_path / "radio").write_text("#!/bin/sh\nsleep 1; echo no USRP was found; exit 1\n")
    radio.chmod(0o755)
    launch = plan_launch(plan())
    monkeypatch.setattr(sys, "executable", str(radio))
    with pytest.raises(RadioLostError, match="stopped: no USRP was found"), RadioProcess(launch):
        raise RadioGoneError("it has gone")
