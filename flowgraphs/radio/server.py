"""The protocol's server in a radio process, around the station that its setup describes."""

import zmq

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.radio.channel_change import with_channels
from cogradio.flowgraphs.radio.lockstep_station import LockstepStation
from cogradio.flowgraphs.radio.peer_station import PeerStation
from cogradio.flowgraphs.radio.setup import RadioSetup
from cogradio.flowgraphs.transport.protocol import SetChannels
from cogradio.flowgraphs.transport.responder import Responder


class Server(Responder[LockstepStation | PeerStation]):
    """Builds a radio process's station from its setup, and serves it to the daemon."""

    def __init__(self, setup: RadioSetup, control: zmq.Socket, stream: zmq.Socket) -> None:
        if setup.profile.traits.is_users_flowgraph:
            raise InputError("with 'profile: bridge' the radio is your own flowgraph; start that")
        kind = PeerStation if setup.profile.traits.has_peer else LockstepStation
        super().__init__(lambda report: kind(setup, report), setup.identity, control, stream)
        self._setup = setup
        self._steps = 0
        self._progress = 0, 0.0

    def has_advanced(self) -> bool:
        """Since the last call, in each of its threads. For a watchdog, on another."""
        (steps, time_s) = self._progress
        self._progress = (self._steps, self.station.time_s)
        has_own_thread = isinstance(self.station, PeerStation)
        return self._steps > steps and (self.station.time_s > time_s or not has_own_thread)

    def step(self) -> None:
        self._steps += 1
        super().step()

    def _retune(self, request: SetChannels) -> None:
        self.station.set_channels(with_channels(self._setup, request))
