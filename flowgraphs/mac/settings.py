"""What one node's MAC is told."""

from typing import Literal

from msgspec import Struct

from cogradio.engine.vocabulary import Method
from cogradio.flowgraphs.devices.settings import DeviceSettings
from cogradio.flowgraphs.mac.timing import SlotTiming
from cogradio.flowgraphs.network.settings import PayloadSettings

TrafficKind = Literal["saturate", "payloads"]  # whether filler takes the room that payloads leave


class MacSettings(Struct, frozen=True):
    """A node's radio, its place in the slot, and what it carries."""

    device: DeviceSettings
    timing: SlotTiming
    methods: tuple[Method, ...]
    address: int | None
    traffic: TrafficKind
    payloads: PayloadSettings | None
    seed: int
