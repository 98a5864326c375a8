"""The `model` radio, as a daemon in the same process uses it."""

from cogradio.flowgraphs.radio.channel_change import with_channels
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.sim.model import LinkModel
from cogradio.flowgraphs.transport.protocol import SetChannels


class ModelRadio(LinkModel):
    """It takes by plain calls the requests that other radios take over ZeroMQ."""

    def __init__(self, setup: RadioSetup) -> None:
        super().__init__(setup.sim, setup.capabilities)
        self.identity = setup.identity
        self._setup = setup

    def set_channels(self, request: SetChannels) -> None:
        self.move_to(with_channels(self._setup, request).sim)

    def hush(self) -> None:
        """It has no transmitter."""
