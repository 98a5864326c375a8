"""Load every kernel before the clock starts, compiling it if this machine never has."""

import math
from pathlib import Path

from cogradio.engine.vocabulary import Choice, Grant, Radio
from cogradio.flowgraphs.air.scenario import Scenario
from cogradio.flowgraphs.direct_radio import DirectRadio
from cogradio.flowgraphs.settings import RadioSetup
from cogradio.hw_profiles.profile import load_profile


def warm_up() -> None:
    """Run one slot on a loopback of its own."""
    profile = load_profile("loopback", Path())
    rehearse(DirectRadio(RadioSetup(profile, Scenario(), (915e6,), 5e6, (2, 2))))


def rehearse(radio: Radio) -> None:
    radio.submit(Grant(0, 1.0, (Choice(0, 0, threshold_db=math.inf),), sensing_samples=1))
    radio.next_report()
