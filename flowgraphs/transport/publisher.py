"""The numbered stream of SNR, ACK/NACK and energy that any listener may subscribe to."""

import itertools
from collections.abc import Iterable

import msgspec
import zmq

from cogradio.engine.vocabulary import Capabilities, FrameResult, Report
from cogradio.flowgraphs.transport.protocol import encode

BACKLOG = 20_000  # messages held for a slow listener; past that it sees a gap in `seq`
_MORE_FOLLOWS = int(zmq.SNDMORE)


class Publisher:
    """Sends numbered SNR, frame outcome and energy messages to ZeroMQ subscribers."""

    def __init__(self, socket: zmq.Socket, capabilities: Capabilities) -> None:
        self._socket = socket
        self.capabilities = capabilities
        self._numbers = itertools.count()
        self._is_bound = bool(socket.last_endpoint)

    def publish_report(self, report: Report) -> None:
        if not self._is_bound:
            return
        for reading in report.readings:
            self._send(
                b"energy", report, reading.channel, energy_db=reading.energy_db, idle=reading.idle
            )
        self.publish_results(report.results)

    def publish_results(self, results: Iterable[FrameResult]) -> None:
        for result in results:
            if result.measurements.snr_db is not None:
                self._send(
                    b"snr", result, result.channel, **msgspec.structs.asdict(result.measurements)
                )
            method = self.capabilities.methods[result.method].name
            self._send(b"outcome", result, result.channel, method=method, outcome=result.outcome)

    def _send(
        self, topic: bytes, about: Report | FrameResult, channel: int, **fields: object
    ) -> None:
        message = {
            "seq": next(self._numbers),
            "slot": about.slot,
            "time_s": about.time_s,
            "channel": channel,
            "frequency_hz": self.capabilities.channels_hz[channel],
            **fields,
        }
        self._socket.send(topic, _MORE_FOLLOWS)
        self._socket.send(encode(message))
