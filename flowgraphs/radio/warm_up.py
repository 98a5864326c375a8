"""Load every kernel before the clock starts, compiling it if this machine never has."""

import math
from pathlib import Path

from cogradio.engine.vocabulary import Choice, Grant, Radio
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.radio.direct import DirectRadio
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.scenario import Scenario
from cogradio.hw_profiles.profile import load_profile


def warm_up() -> None:
    """Run one slot on a loopback of its own."""
    profile = load_profile("loopback", Path())
    device = DeviceSettings(profile, (915e6,), 5e6, (2, 2))
    run_one_slot(DirectRadio(RadioSetup(device, Scenario())))


def run_one_slot(radio: Radio) -> None:
    radio.submit(Grant(0, 1.0, (Choice(0, 0, threshold_db=math.inf),), sensing_samples=1))
    radio.next_report()
