"""A node's turns on the air: sense, send, await feedback; and between grants, listen and answer."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Sequence

import numpy as np

from cogradio.engine.units import power_ratio
from cogradio.engine.vocabulary import Choice, FrameResult, Grant, Report
from cogradio.flowgraphs.devices.clock import SampleClock
from cogradio.flowgraphs.mac.feedback import (
    Acknowledger,
    AckTracker,
    SentFrame,
    measurements,
    unsent,
)
from cogradio.flowgraphs.mac.lockstep.device import (
    TURN_SAMPLES,
    TURNAROUND_SAMPLES,
    Answer,
    Listen,
    Order,
    Turn,
)
from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.mac.timing import MAX_CHANNELS
from cogradio.flowgraphs.modem.formats import Format, offered_modes
from cogradio.flowgraphs.modem.header import FRAME_IDS, DataHeader
from cogradio.flowgraphs.modem.mimo.beam import DEFAULT_BEAM
from cogradio.flowgraphs.modem.receiver import DataFrame, FeedbackFrame, Frame, Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame, feedback_frame
from cogradio.flowgraphs.sensing.band_plan import whole_blocks
from cogradio.flowgraphs.sensing.detector import EnergyDetector

LEASE_S = 1.0  # how long after a grant's expiry a node may still answer


class Node:
    """Driven by `submit` and `hear`, from any thread; it acts through its callbacks."""

    order: Callable[[Order], None]
    report: Callable[[Report], None]

    def __init__(
        self,
        settings: MacSettings,
        clock: SampleClock,
        address: int,
        peer: int,
        antennas: tuple[int, int],
    ) -> None:
        """`antennas` are this node's own: (transmit, receive)."""
        self.payload: Callable[[int], bytes] = _filler(
            np.random.default_rng([settings.seed, address])
        )
        self.deliver: Callable[[bytes], None] = lambda _: None
        self._clock = clock
        self._sample_rate = settings.device.sample_rate
        self._address = address
        self._peer = peer
        self._antennas = antennas[0]
        self._formats = [Format.named(method.name) for method in settings.methods]
        self._lengths = [form.standard_length for form in self._formats]
        self._modes = offered_modes(*settings.device.antennas)
        self._receiver = Receiver(antennas[1])
        self._looked = list[np.ndarray]()
        self._settling = settings.device.settling_samples
        self._oversampling = settings.device.oversampling
        self._acknowledger = Acknowledger()
        self._tracker = AckTracker()
        self._grants: deque[Grant] = deque()
        self._slot: Generator[Listen | Turn, None, None] | None = None
        self._awaited: Listen | Turn | None = None
        self._frames: list[Frame] = []
        self._now = self._heard = self._heard_when_done = self._frame_id = 0
        self._lease_s = 0.0
        self._lock = threading.Lock()
        self.set_channels(settings)

    def set_channels(self, settings: MacSettings) -> None:
        self._plan = settings.device.band_plan
        self._detector = EnergyDetector(self._plan)
        self._beams = [DEFAULT_BEAM] * len(settings.device.channels_hz)  # by channel

    @property
    def time_s(self) -> float:
        return self._now / self._sample_rate

    def renew_lease(self, grant: Grant) -> None:
        self._lease_s = grant.expires_s + LEASE_S

    def submit(self, grant: Grant) -> None:
        with self._lock:
            self.renew_lease(grant)
            self._grants.append(grant)
            if self._slot is None:
                self._advance()

    def hear(self, streams: Sequence[np.ndarray]) -> None:
        with self._lock:
            self._heard += len(streams[0])
            is_looking = isinstance(self._awaited, Listen)
            if is_looking:
                self._looked.append(np.array(streams))
            if not is_looking or self._oversampling == 1:
                self._frames += self._receiver.push(streams)
            if self._slot is None:
                self.order(self._answer())
            elif self._heard >= self._heard_when_done:
                self._advance()

    def settle(self) -> tuple[FrameResult, ...]:
        with self._lock:
            return tuple(self._tracker.give_up())

    def _advance(self) -> None:
        """Run slots until one waits for samples, or the grants run out."""
        while self._slot or self._grants:
            self._slot = self._slot or self._run_slot(self._grants.popleft())
            self._awaited = next(self._slot, None)
            if self._awaited is not None:
                self._heard_when_done = self._heard + self._awaited.duration
                self.order(self._awaited)
                return
            self._slot = None

    def _run_slot(self, grant: Grant) -> Generator[Listen | Turn, None, None]:
        """Yields each order to the device, and is resumed when its samples have been heard."""
        start_s = self.time_s
        due = self._now
        self._now = self._clock.catch_up(self._now)
        if self._now > due or not self.time_s <= grant.expires_s:
            lost = (*self._tracker.end_slot(), unsent(grant, start_s, self._frame_id))
            self.report(Report(grant.slot, start_s, self.time_s - start_s, results=lost))
            return

        energies_db: dict[int, float] = {}
        for look, channels in self._plan.looks(grant.sensed):
            duration = self._settling + whole_blocks(grant.sensing_samples)
            yield Listen(self._now, look, duration * self._oversampling)
            self._now += duration
            heard = np.hstack(self._looked)[:, self._settling * self._oversampling :]
            energies_db.update(zip(channels, self._detector.read_db(heard, channels), strict=True))
            self._looked.clear()
        readings, choice = grant.follow(energies_db)

        used, results = yield from self._take_turn(grant, start_s, choice)
        self._now += TURN_SAMPLES
        self._frames.clear()
        self.report(
            Report(grant.slot, start_s, self.time_s - start_s, readings, used, tuple(results))
        )

    def _take_turn(
        self, grant: Grant, start_s: float, choice: Choice | None
    ) -> Generator[Turn, None, tuple[Choice | None, list[FrameResult]]]:
        """Returns the choice that was sent on, and the frames that are settled by its end."""
        if choice is None:
            yield Turn(self._now, grant.choices[0].channel, TURN_SAMPLES, None)
            return None, self._tracker.end_slot()
        sent, burst = self._compose(grant, start_s, choice)
        self._tracker.enter(sent)
        rest = TURN_SAMPLES - burst.shape[1]
        beam = self._beams[choice.channel]
        yield Turn(self._now, choice.channel, rest, burst, choice.method, beam, grant.power_db)
        results = []
        addresses = (self._peer, self._address)
        for frame in self._frames:
            if isinstance(frame, FeedbackFrame) and (said := frame.header)[:2] == addresses:
                self._beams[choice.channel] = said.beam
                measured = measurements(said.levels, self._modes)
                results += self._tracker.acknowledge(said.frame_id, said.acks, measured)
        return choice, results + self._tracker.end_slot()

    def _compose(
        self, grant: Grant, start_s: float, choice: Choice
    ) -> tuple[SentFrame, np.ndarray]:
        frame_id = self._frame_id
        self._frame_id = (self._frame_id + 1) % FRAME_IDS
        room = self._lengths[choice.method]
        payload = self.payload(room)
        if len(payload) > room:
            raise ValueError(f"a payload of {len(payload)} octets, in a slot with room for {room}")
        header = DataHeader(
            self._address,
            self._peer,
            frame_id,
            choice.channel % MAX_CHANNELS,  # the next grant's would depend on the host's timing
            *self._formats[choice.method],
            len(payload),
        )
        burst = data_frame(header, payload, self._antennas, self._beams[choice.channel])
        if grant.power_db:
            burst *= power_ratio(grant.power_db / 2)
        sent = SentFrame(grant.slot, start_s, frame_id, choice.channel, choice.method, len(payload))
        return sent, burst

    def _answer(self) -> Answer:
        answer = Answer(self._heard)
        for frame in self._frames:
            if isinstance(frame, DataFrame) and frame.header.destination == self._address:
                if frame.intact:
                    self.deliver(frame.payload)
                feedback = self._acknowledger.answer(frame)
                if frame.header.frames_left == 0 and frame.end / self._sample_rate < self._lease_s:
                    burst = feedback_frame(feedback, self._antennas)
                    answer = Answer(self._heard, frame.end + TURNAROUND_SAMPLES, burst)
        self._frames.clear()
        return answer


def _filler(rng: np.random.Generator) -> Callable[[int], bytes]:
    return lambda room: rng.bit_generator.random_raw(room // 8 + 1).tobytes()[:room]
