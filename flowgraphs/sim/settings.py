"""What a simulated radio is told."""

from msgspec import Struct

from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.sim.scenario import Scenario


class SimSettings(Struct, frozen=True):
    """The radio to simulate, the world around it, and the seed of all that is random there."""

    device: DeviceSettings
    scenario: Scenario
    seed: int = 0
