"""A node's slots with a peer: each listens through the other's turn, and senses before its own."""

import math
import random
import zlib
from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec import structs

from cogradio.engine.vocabulary import Choice, FrameResult, Grant, Peering, Reading, Report
from cogradio.flowgraphs.devices.guard import TransmitGuard
from cogradio.flowgraphs.mac.block_ack import BlockAck
from cogradio.flowgraphs.mac.burst_scheduler import BurstScheduler, TransmitWindow
from cogradio.flowgraphs.mac.control import SLOT_PARTS
from cogradio.flowgraphs.mac.grant_queue import GrantQueue
from cogradio.flowgraphs.mac.notices import Notices
from cogradio.flowgraphs.mac.receive_chain import ReceiveChain
from cogradio.flowgraphs.mac.rendezvous import Rendezvous
from cogradio.flowgraphs.mac.settings import MacSettings
from cogradio.flowgraphs.mac.timing import LEADER
from cogradio.flowgraphs.mac.traffic import Traffic
from cogradio.flowgraphs.modem.receiver import DataFrame

_BEACON_S = 0.5


class PeerNode:
    """Runs one end of a two-way TDD link, which receives, senses and sends in each slot."""

    def __init__(
        self,
        settings: MacSettings,
        radio: TransmitGuard,
        receive_chain: ReceiveChain,
        grants: GrantQueue,
        traffic: Traffic,
    ) -> None:
        self._radio = radio
        self._receive_chain = receive_chain
        self._grants = grants
        self._traffic = traffic
        self._rate = settings.device.sample_rate
        self._timing = settings.timing
        self._leads = settings.address == LEADER
        self._notices = Notices()
        self._faults = Counter[str]()
        self._scheduler = BurstScheduler(settings, radio, self._notices)
        beacon_s = max(_BEACON_S, self._scheduler.longest_rest / self._rate)
        beacon_slots = max(math.ceil(beacon_s * self._rate / self._timing.slot), 3)
        self._block_ack = BlockAck(settings, traffic, timeout_slots=beacon_slots + 3)
        rng = random.Random(2 * settings.seed + self._leads)
        self._meeting = Rendezvous(1, beacon_slots, self._leads, rng)
        self._start = -(-radio.now() // self._timing.slot) * self._timing.slot  # of this slot
        self._turn = 0  # where our turn begins in it
        self._peers_backlog = 0
        self._has_heard = False
        self._announced: int | None = None
        self.set_channels(settings)

    def set_channels(self, settings: MacSettings) -> None:
        self._channels_hz = settings.device.channels_hz
        self._plan = zlib.crc32(repr((settings.device.channels_hz, self._timing)).encode()) % 256
        meeting = self._meeting
        meeting.channels = len(settings.device.channels_hz)
        meeting.channel = meeting.phase = self._start // self._timing.slot % meeting.channels

    def run_slot(self) -> None:
        timing = self._timing
        meeting = self._meeting
        self._listen_until(lambda: self._start)
        start_s = self._start / self._rate
        channel = meeting.channel
        grant = self._grants.take(start_s)
        self._turn = 0 if self._leads else timing.late_turn
        self._has_heard = False
        self._announced = None
        self._receive_chain.tune(channel)
        self._listen_until(lambda: self._start + self._turn)

        readings = tuple[Reading, ...]()
        used = None
        if terms := self._grants.lease(start_s):
            here = structs.replace(terms, choices=(terms.choice_on(channel),))
            readings, choice = self._receive_chain.sense(here)
            self._receive_chain.tune(channel)
            if choice:
                used = self._speak(terms, choice, start_s, may_send_data=grant is not None)
        self._listen_until(lambda: self._start + timing.slot)

        slots = max((self._radio.now() - self._start) // timing.slot, 1)  # a stall skips some
        self._start += slots * timing.slot
        meeting.advance(slots)
        self._receive_chain.gain.end_slot()
        self._note_faults()
        self._block_ack.end_slot()
        if grant:
            self._report(grant.slot, start_s, readings, used)

    def settle(self) -> tuple[FrameResult, ...]:
        self._block_ack.stop_waiting()
        return self._block_ack.take_results()

    def _speak(
        self, terms: Grant, choice: Choice, start_s: float, may_send_data: bool
    ) -> Choice | None:
        """Send a burst if there is cause. Returns the choice if the burst held data."""
        block_ack = self._block_ack
        timing = self._timing
        meeting = self._meeting
        is_open = meeting.is_linked and block_ack.session.established
        backlog = block_ack.backlog(choice.method) if is_open else 0
        if not (
            backlog
            or block_ack.owes_feedback
            or block_ack.session.wants_to_speak
            or meeting.must_speak
        ):
            return None
        next_channel = self._next_channel(terms)

        def data(room: int) -> list[np.ndarray]:
            return (
                block_ack.data(terms.slot, start_s, choice, room)
                if backlog and may_send_data
                else []
            )

        def control(start: int, end: int, frames: int) -> np.ndarray:
            begins, ends = (
                (when - self._start) * SLOT_PARTS // timing.slot for when in (start, end)
            )
            state = (self._plan, meeting.phase, begins, ends, backlog, self._has_heard)
            self._announced = next_channel
            meeting.spoke()
            return block_ack.control(state, frames, choice.channel, next_channel)

        end = (
            timing.leaders_end(self._peers_backlog)
            if self._leads
            else timing.slot - timing.lead_out
        )
        fresh_for = math.inf if choice.threshold_db is None else 2 * timing.lead_in
        turn = TransmitWindow(
            earliest=self._start + self._turn + timing.lead_in - timing.slack,
            latest=self._receive_chain.time + fresh_for,
            end=self._start + end,
            silent_by=self._radio.now() + int(self._grants.deadline.remaining_s * self._rate),
            frequency_hz=self._channels_hz[choice.channel],
            power_db=terms.power_db,
        )
        return (
            choice
            if self._scheduler.speak(turn, block_ack.control_samples, data, control)
            else None
        )

    def _next_channel(self, terms: Grant) -> int:
        """The next grant was made before this slot's reading, so a chance find is kept once."""
        meeting = self._meeting
        if not (self._leads and meeting.was_agreed and meeting.channels > 1):
            return meeting.channel
        return (self._grants.peek() or terms).choices[0].channel

    def _listen_until(self, then: Callable[[], int]) -> None:
        """What is heard on the way may move the time."""
        while self._receive_chain.time < then():
            for frame in self._receive_chain.hear():
                self._on_frame(frame)

    def _on_frame(self, frame: DataFrame) -> None:
        meeting = self._meeting
        timing = self._timing
        control, is_fresh = self._block_ack.hear(frame)
        if control is None or (meeting.is_linked and not is_fresh and not self._leads):
            return  # a recording must not pull a live link out of step
        highest = max(control.phase, frame.header.next_channel)
        if control.plan != self._plan or highest >= meeting.channels:
            self._notices.add("the other node has other channels, or another radio.peer_profile")
            return
        meeting.heard(is_fresh)
        if self._leads:
            self._peers_backlog = control.backlog
            meeting.agreed = self._announced if control.heard else None
        else:
            self._start = frame.start - control.begins * timing.slot // SLOT_PARTS
            self._turn = (control.ends + 1) * timing.slot // SLOT_PARTS + timing.lead_out
            meeting.phase = control.phase
            meeting.agreed = frame.header.next_channel
            self._has_heard = True

    def _note_faults(self) -> None:
        for _, fault in self._scheduler.faults():
            self._faults[fault.partition(":")[0]] += 1
            self._notices.add(f"the radio reports a fault: {fault}")
            self._block_ack.host_faltered = True

    def _report(
        self, slot: int, start_s: float, readings: tuple[Reading, ...], used: Choice | None
    ) -> None:
        session = self._block_ack.session
        counters = (
            self._traffic.counters
            | {f"session.{name}": n for name, n in structs.asdict(session.counters).items()}
            | {f"faults.{name.replace(' ', '_')}": n for name, n in self._faults.items()}
        )
        is_linked = self._meeting.is_linked and session.established
        if not is_linked and session.counters.refused >= 10 > session.counters.fresh:
            self._notices.add("frames from the other node are refused: do the two share a key?")
        self._grants.report(
            Report(
                slot, start_s, max(self._start / self._rate - start_s, 0.0), readings, used,
                results=self._block_ack.take_results(),
                peering=Peering(is_linked, self._receive_chain.gain.gain_db, counters),
                notices=self._notices.take(is_linked),
            )
        )  # fmt: skip
