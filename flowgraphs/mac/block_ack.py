"""What two nodes say to each other, whenever they say it: sealed frames, and feedback on them."""

import numpy as np
from msgspec import structs

from cogradio.engine.vocabulary import Choice, FrameResult
from cogradio.flowgraphs.mac.control import BLOCK_ACK_BITS, BODY_OCTETS, Control
from cogradio.flowgraphs.mac.feedback import AckTracker, SentFrame, measurements
from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.mac.timing import FRAME_GAP, FRAME_SAMPLES, MAX_BURST_FRAMES
from cogradio.flowgraphs.mac.traffic import Traffic
from cogradio.flowgraphs.modem import header as headers
from cogradio.flowgraphs.modem.formats import MCS, Format, offered_modes
from cogradio.flowgraphs.modem.header import FRAME_IDS, DataHeader, to_level
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM
from cogradio.flowgraphs.modem.receiver import DataFrame
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.network.session import DATA_OVERHEAD, MAX_CONTROL_OVERHEAD, Session


class BlockAck:
    """Builds and authenticates a node's data and control frames, and tracks their ACKs."""

    def __init__(self, settings: MacSettings, traffic: Traffic, timeout_slots: int) -> None:
        """A frame waits `timeout_slots` slots for feedback."""
        self.session = Session(traffic.key, self._begin)
        self._traffic = traffic
        self._results: list[FrameResult] = []  # settled, and not yet reported
        self._tracker = AckTracker(BLOCK_ACK_BITS, timeout_slots)
        self.owes_feedback = self.host_faltered = False
        self._antennas = settings.device.antennas[0]
        self._modes = offered_modes(*settings.device.antennas)
        self._route = settings.address or 0, 3 - (settings.address or 0)
        self._formats = [Format.named(method.name) for method in settings.methods]
        mode = "stbc" if self._antennas == 2 else "siso"
        self._sturdiest = Format.named("-".join((mode, *MCS[0])))
        self._beams: dict[int, int] = {}  # by channel
        self._levels, self._beam = bytes(5), DEFAULT_BEAM  # of the peer's newest frame
        self._channel = 0  # of our last burst
        self._sent_id = self._heard_id = FRAME_IDS - 1
        self._acks = 0
        # The longest that one can be, with the gap after it.
        self.control_samples = self._frame(
            DataHeader(0, 0, 0, 0, *self._sturdiest, 0), bytes(BODY_OCTETS + MAX_CONTROL_OVERHEAD)
        ).shape[1]

    def take_results(self) -> tuple[FrameResult, ...]:
        results = self._results
        self._results = []
        return tuple(results)

    def backlog(self, method: int) -> int:
        """In frames."""
        room = self._formats[method].standard_length - DATA_OVERHEAD
        return self._traffic.frames_waiting(room, MAX_BURST_FRAMES - 1)

    def data(self, slot: int, time_s: float, choice: Choice, room: int) -> list[np.ndarray]:
        """The frames that wait and fit in `room` samples. From here on they count as sent."""
        form = self._formats[choice.method]
        beam = self._beams.get(choice.channel, DEFAULT_BEAM)
        frames: list[np.ndarray] = []
        while room >= FRAME_SAMPLES and len(self._tracker) < MAX_BURST_FRAMES - 1:
            frame_id = (self._sent_id + 1) % FRAME_IDS
            body = self._traffic.fill(frame_id, form.standard_length - DATA_OVERHEAD)
            if body is None:
                break
            header = DataHeader(*self._route, frame_id, 0, *form, 0)
            payload = self.session.seal(_covered(header), body)
            frames.append(self._frame(header, payload, beam))
            self._tracker.enter(
                SentFrame(slot, time_s, frame_id, choice.channel, choice.method, len(payload))
            )
            self._sent_id = frame_id
            room = room - frames[-1].shape[1]
        return frames

    def control(
        self,
        timing: tuple[int, int, int, int, int, bool],
        frames: int,
        channel: int,
        next_channel: int,
    ) -> np.ndarray:
        """The frame that heads so many of `data`. `timing` is a `Control`'s first fields."""
        self._channel = channel
        self.owes_feedback = False
        body = Control(*timing, self._heard_id, self._acks, self._levels, self._beam).pack()
        header = DataHeader(
            *self._route, self._sent_id, next_channel, *self._sturdiest, 0, frames, 1
        )
        return self._frame(header, self.session.seal_control(_covered(header), body))

    def hear(self, frame: DataFrame) -> tuple[Control | None, bool]:
        """The body of a control frame from the peer, and whether the frame is proven fresh."""
        header = frame.header
        if not frame.intact or (header.destination, header.source) != self._route:
            return None, False
        if not header.control:
            if (body := self.session.open(_covered(header), frame.payload)) is not None:
                self._note(frame, arrived=True)
                self._traffic.take(body)
            return None, body is not None
        body = self.session.open_control(_covered(header), frame.payload)
        control = Control.unpack(body or self.session.unproven or b"")
        if control and body:
            self._note(frame, arrived=False)
            self._beams[self._channel] = control.beam
            measured = measurements(control.levels, self._modes)
            # The peer speaks only after our burst, so what it leaves out it has not heard.
            self._settle(self._tracker.acknowledge(control.frame_id, control.acks, measured))
            self._settle(self._tracker.give_up())
        return control, bool(body)

    def end_slot(self) -> None:
        self._settle(self._tracker.end_slot())
        self.host_faltered &= bool(self._tracker)

    def stop_waiting(self) -> None:
        """It is the host that gives these frames up, so they are faults."""
        self.host_faltered = True
        self._settle(self._tracker.give_up())

    def _note(self, frame: DataFrame, arrived: bool) -> None:
        self._levels = bytes(map(to_level, frame.quality[:-1]))
        self._beam = frame.quality.beam
        if arrived or frame.header.frames_left:
            age = (self._heard_id - frame.header.frame_id) % FRAME_IDS
            if age >= BLOCK_ACK_BITS:
                self._acks = (self._acks << FRAME_IDS - age) % 2**BLOCK_ACK_BITS
                self._heard_id = frame.header.frame_id
                age = 0
            self._acks |= arrived << age
            self.owes_feedback = True

    def _settle(self, results: list[FrameResult]) -> None:
        for result in results:
            self._traffic.settle(result.frame_id, result.outcome == "ack")
        self._results.extend(
            structs.replace(result, outcome="fault")
            if self.host_faltered and result.outcome != "ack"
            else result
            for result in results
        )

    def _begin(self) -> None:
        self._settle(self._tracker.give_up())
        self._traffic.reset()
        self._sent_id = self._heard_id = FRAME_IDS - 1
        self._acks = 0

    def _frame(self, header: DataHeader, payload: bytes, beam: int = DEFAULT_BEAM) -> np.ndarray:
        samples = data_frame(header._replace(length=len(payload)), payload, self._antennas, beam)
        return np.hstack((samples, np.zeros((self._antennas, FRAME_GAP), np.complex64)))


def _covered(header: DataHeader) -> bytes:
    """The header as its frame's tag covers it. The length is that of what is tagged."""
    return headers.pack(header._replace(length=0))
