"""A node's slots with a peer: each listens through the other's turn, and senses before its own."""

import math
import random
import zlib
from collections import Counter
from collections.abc import Callable

import numpy as np
from msgspec import structs

from cogradio.engine.vocabulary import Choice, FrameResult, Grant, Peering, Reading, Report
from cogradio.flowgraphs.hardware.guard import TransmitGuard
from cogradio.flowgraphs.modem.receiver import DataFrame
from cogradio.flowgraphs.peer.control import SLOT_PARTS
from cogradio.flowgraphs.peer.conversation import Conversation
from cogradio.flowgraphs.peer.desk import Desk
from cogradio.flowgraphs.peer.grid import LEADER
from cogradio.flowgraphs.peer.listener import Listener
from cogradio.flowgraphs.peer.notices import Notices
from cogradio.flowgraphs.peer.rendezvous import Rendezvous
from cogradio.flowgraphs.peer.speaker import Speaker, Turn
from cogradio.flowgraphs.peer.traffic import Traffic
from cogradio.flowgraphs.settings import RadioSetup

_BEACON_S = 0.5


class PeerNode:
    def __init__(
        self,
        setup: RadioSetup,
        radio: TransmitGuard,
        listener: Listener,
        desk: Desk,
        traffic: Traffic,
    ) -> None:
        self._radio, self._listener, self._desk, self._traffic = radio, listener, desk, traffic
        self._rate, self._grid, self._leads = setup.sample_rate, setup.grid, setup.address == LEADER
        self._notices, self._faults = Notices(), Counter[str]()
        self._speaker = Speaker(setup, radio, self._notices)
        beacon_s = max(_BEACON_S, self._speaker.longest_rest / self._rate)
        beacon_slots = max(math.ceil(beacon_s * self._rate / self._grid.slot), 3)
        self._talk = Conversation(setup, traffic, patience=beacon_slots + 3)
        rng = random.Random(2 * setup.seed + self._leads)
        self._meeting = Rendezvous(1, beacon_slots, self._leads, rng)
        self._start = -(-radio.now() // self._grid.slot) * self._grid.slot  # of this slot
        self._turn = 0  # where our turn begins in it
        self._peers_backlog, self._has_heard = 0, False
        self._announced: int | None = None
        self.set_channels(setup)

    def set_channels(self, setup: RadioSetup) -> None:
        self._channels_hz = setup.channels_hz
        self._plan = zlib.crc32(repr((setup.channels_hz, self._grid)).encode()) % 256
        meeting = self._meeting
        meeting.channels = len(setup.channels_hz)
        meeting.channel = meeting.phase = self._start // self._grid.slot % meeting.channels

    def run_slot(self) -> None:
        grid, meeting = self._grid, self._meeting
        self._listen_until(lambda: self._start)
        start_s, channel = self._start / self._rate, meeting.channel
        grant = self._desk.take(start_s)
        self._turn = 0 if self._leads else grid.late_turn
        self._has_heard, self._announced = False, None
        self._listener.tune(channel)
        self._listen_until(lambda: self._start + self._turn)

        readings, used = tuple[Reading, ...](), None
        if terms := self._desk.lease(start_s):
            here = structs.replace(terms, choices=(terms.choice_on(channel),))
            readings, choice = self._listener.sense(here)
            self._listener.tune(channel)
            if choice:
                used = self._speak(terms, choice, start_s, may_send_data=grant is not None)
        self._listen_until(lambda: self._start + grid.slot)

        slots = max((self._radio.now() - self._start) // grid.slot, 1)  # a stall skips some
        self._start += slots * grid.slot
        meeting.advance(slots)
        self._listener.gain.end_slot()
        self._note_faults()
        self._talk.end_slot()
        if grant:
            self._report(grant.slot, start_s, readings, used)

    def settle(self) -> tuple[FrameResult, ...]:
        self._talk.stop_waiting()
        return self._talk.take_results()

    def _speak(
        self, terms: Grant, choice: Choice, start_s: float, may_send_data: bool
    ) -> Choice | None:
        """Send a burst if there is cause. Returns the choice if the burst held data."""
        talk, grid, meeting = self._talk, self._grid, self._meeting
        is_open = meeting.is_linked and talk.session.established
        backlog = talk.backlog(choice.method) if is_open else 0
        if not (backlog or talk.owes_feedback or talk.session.wants_to_speak or meeting.must_speak):
            return None
        next_channel = self._next_channel(terms)

        def data(room: int) -> list[np.ndarray]:
            return talk.data(terms.slot, start_s, choice, room) if backlog and may_send_data else []

        def control(start: int, end: int, frames: int) -> np.ndarray:
            begins, ends = ((when - self._start) * SLOT_PARTS // grid.slot for when in (start, end))
            timing = (self._plan, meeting.phase, begins, ends, backlog, self._has_heard)
            self._announced = next_channel
            meeting.spoke()
            return talk.control(timing, frames, choice.channel, next_channel)

        end = grid.leaders_end(self._peers_backlog) if self._leads else grid.slot - grid.lead_out
        fresh_for = math.inf if choice.threshold_db is None else 2 * grid.lead_in
        turn = Turn(
            earliest=self._start + self._turn + grid.lead_in - grid.slack,
            latest=self._listener.time + fresh_for,
            end=self._start + end,
            silent_by=self._radio.now() + int(self._desk.deadline.remaining_s * self._rate),
            frequency_hz=self._channels_hz[choice.channel],
            power_db=terms.power_db,
        )
        return choice if self._speaker.speak(turn, talk.control_samples, data, control) else None

    def _next_channel(self, terms: Grant) -> int:
        """The next grant was made before this slot's reading, so a chance find is kept once."""
        meeting = self._meeting
        if not (self._leads and meeting.was_agreed and meeting.channels > 1):
            return meeting.channel
        return (self._desk.peek() or terms).choices[0].channel

    def _listen_until(self, then: Callable[[], int]) -> None:
        """What is heard on the way may move the time."""
        while self._listener.time < then():
            for frame in self._listener.hear():
                self._on_frame(frame)

    def _on_frame(self, frame: DataFrame) -> None:
        meeting, grid = self._meeting, self._grid
        control, is_fresh = self._talk.hear(frame)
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
            self._start = frame.start - control.begins * grid.slot // SLOT_PARTS
            self._turn = (control.ends + 1) * grid.slot // SLOT_PARTS + grid.lead_out
            meeting.phase, meeting.agreed = control.phase, frame.header.next_channel
            self._has_heard = True

    def _note_faults(self) -> None:
        for _, fault in self._speaker.faults():
            self._faults[fault.partition(":")[0]] += 1
            self._notices.add(f"the radio reports a fault: {fault}")
            self._talk.host_faltered = True

    def _report(
        self, slot: int, start_s: float, readings: tuple[Reading, ...], used: Choice | None
    ) -> None:
        session = self._talk.session
        counters = (
            self._traffic.counters
            | {f"session.{name}": n for name, n in structs.asdict(session.counters).items()}
            | {f"faults.{name.replace(' ', '_')}": n for name, n in self._faults.items()}
        )
        is_linked = self._meeting.is_linked and session.established
        if not is_linked and session.counters.refused >= 10 > session.counters.fresh:
            self._notices.add("frames from the other node are refused: do the two share a key?")
        self._desk.report(
            Report(
                slot, start_s, max(self._start / self._rate - start_s, 0.0), readings, used,
                results=self._talk.take_results(),
                peering=Peering(is_linked, self._listener.gain.gain_db, counters),
                notices=self._notices.take(is_linked),
            )
        )  # fmt: skip
