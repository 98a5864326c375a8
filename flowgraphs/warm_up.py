"""Load every kernel before the clock starts, compiling it if this machine never has."""

from msgspec import structs

from cogradio.engine.vocabulary import Choice, Grant, Radio
from cogradio.flowgraphs.air.scenario import Scenario
from cogradio.flowgraphs.direct_radio import DirectRadio
from cogradio.flowgraphs.settings import RadioSetup


def warm_up(setup: RadioSetup) -> None:
    """Run one slot on a loopback of its own."""
    profile = structs.replace(setup.profile, driver="loopback")
    rehearse(DirectRadio(RadioSetup(profile, Scenario(), (915e6,), 5e6, (2, 2))))


def rehearse(radio: Radio) -> None:
    radio.submit(Grant(0, 1.0, (Choice(0, 0),)))
    radio.next_report()
