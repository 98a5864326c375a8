"""A node's slots with a peer: each listens through the other's turn, and senses before its own."""

import math
import random
import zlib
from bisect import bisect
from collections import Counter
from collections.abc import Callable
from itertools import accumulate

import numpy as np
from msgspec import structs

from cogradio.engine.units import power_ratio
from cogradio.engine.vocabulary import Choice, FrameResult, Grant, Peering, Reading, Report
from cogradio.flowgraphs.hardware.guard import TransmitGuard
from cogradio.flowgraphs.modem.receiver import DataFrame
from cogradio.flowgraphs.peer.control import SLOT_PARTS
from cogradio.flowgraphs.peer.conversation import Conversation
from cogradio.flowgraphs.peer.desk import Desk
from cogradio.flowgraphs.peer.grid import FRAME_SAMPLES, LEADER
from cogradio.flowgraphs.peer.listener import Listener
from cogradio.flowgraphs.peer.notices import Notices
from cogradio.flowgraphs.peer.rendezvous import Rendezvous
from cogradio.flowgraphs.peer.traffic import Traffic
from cogradio.flowgraphs.settings import RadioSetup

_CONTROL_RESERVE = 2 * FRAME_SAMPLES  # of a limited duty cycle, which data leaves for feedback


class PeerNode:
    def __init__(
        self,
        setup: RadioSetup,
        radio: TransmitGuard,
        listener: Listener,
        desk: Desk,
        traffic: Traffic,
    ) -> None:
        self._talk = Conversation(setup, traffic)
        self._radio, self._listener, self._desk, self._traffic = radio, listener, desk, traffic
        self._rate, self._grid, self._leads = setup.sample_rate, setup.grid, setup.address == LEADER
        self._latency = math.ceil(setup.profile.latency_s * self._rate)
        self._meeting = Rendezvous(
            1, self._grid.slot / self._rate, self._leads, random.Random(setup.seed)
        )
        self._notices, self._faults = Notices(), Counter[str]()
        self._start = -(-radio.now() // self._grid.slot) * self._grid.slot  # of this slot
        self._turn = 0  # where our turn begins in it
        self._peers_backlog, self._has_heard = 0, False
        self._announced: int | None = None
        self.set_channels(setup)

    def set_channels(self, setup: RadioSetup) -> None:
        self._channels_hz, self._look_of = setup.channels_hz, setup.band_plan.look_of
        self._plan = zlib.crc32(repr((setup.channels_hz, self._grid)).encode()) % 256
        self._meeting.channels = len(setup.channels_hz)
        self._meeting.channel = self._meeting.phase = (
            self._start // self._grid.slot % len(setup.channels_hz)
        )

    def run_slot(self) -> None:
        grid, meeting = self._grid, self._meeting
        self._listen_until(lambda: self._start)
        start_s, channel = self._start / self._rate, meeting.channel
        grant = self._desk.take(start_s)
        self._turn, self._has_heard, self._announced = (
            0 if self._leads else grid.late_turn,
            False,
            None,
        )
        self._listener.tune(channel)
        self._listen_until(lambda: self._start + self._turn)

        readings, used = list[Reading](), None
        if terms := self._desk.lease(start_s):
            choice = terms.choice_on(channel)
            if choice.threshold_db is not None:
                look = self._look_of[channel]
                (energy_db,) = self._listener.look(look, [channel], terms.sensing_samples)
                readings.append(Reading(channel, energy_db, energy_db < choice.threshold_db))
                self._listener.tune(channel)
            if all(reading.idle for reading in readings):
                used = self._speak(terms, choice, start_s, may_send_data=grant is not None)
        self._listen_until(lambda: self._start + grid.slot)

        slots = max((self._radio.now() - self._start) // grid.slot, 1)  # a stall skips some
        self._start += slots * grid.slot
        meeting.advance(slots)
        self._listener.gain.end_slot()
        self._note_faults()
        self._talk.end_slot()
        if grant:
            self._report(grant.slot, start_s, tuple(readings), used)

    def settle(self) -> tuple[FrameResult, ...]:
        self._talk.stop_waiting()
        return self._talk.take_results()

    def _speak(
        self, terms: Grant, choice: Choice, start_s: float, may_send_data: bool
    ) -> Choice | None:
        """Send a burst if there is cause and room. Returns the choice if the burst held data."""
        talk, grid, meeting, sensed = self._talk, self._grid, self._meeting, self._listener.time
        is_open = meeting.is_linked and talk.session.established
        backlog = talk.backlog(choice.method) if is_open else 0
        is_asked = talk.owes_feedback or talk.session.wants_to_speak
        if not (backlog or is_asked or meeting.must_speak):
            return None
        next_channel, frequency_hz = self._next_channel(terms), self._channels_hz[choice.channel]
        earliest = self._start + self._turn + grid.lead_in - grid.slack
        last = self._start + (
            grid.leaders_end(self._peers_backlog) if self._leads else grid.slot - grid.lead_out
        )
        start = max(self._radio.now() + self._latency, earliest) + grid.slack  # once it is built
        if reason := self._radio.allows(start, frequency_hz, talk.control_samples):
            self._notices.add(f"not sending: {reason}")
            return None
        frames = []
        if backlog and may_send_data:
            room = self._room(start, frequency_hz, min(last - start, grid.burst))
            frames = talk.data(terms.slot, start_s, choice, room - talk.control_samples)
        used = choice if frames else None

        start = max(self._radio.now() + self._latency, earliest)
        ends = list(accumulate((f.shape[1] for f in frames), initial=start + talk.control_samples))
        is_stale = choice.threshold_db is not None and start - sensed > 2 * grid.lead_in
        if is_stale or ends[-1] > last:
            self._faults["late turn"] += 1
            talk.host_faltered = True
            if is_stale or ends[0] > last:
                return used
            del ends[bisect(ends, last) :], frames[len(ends) - 1 :]
        begins, end = ((when - self._start) * SLOT_PARTS // grid.slot for when in (start, ends[-1]))
        timing = (self._plan, meeting.phase, begins, end, backlog, self._has_heard)
        burst = np.hstack(
            (talk.control(timing, len(frames), choice.channel, next_channel), *frames)
        )
        burst *= power_ratio(terms.power_db / 2)
        self._radio.send(start, frequency_hz, burst)
        self._announced = next_channel
        meeting.spoke()
        return used

    def _room(self, start: int, frequency_hz: float, most: int) -> int:
        """The longest burst that the limits on sending allow."""

        def is_refused(length: int) -> bool:
            return self._radio.allows(start, frequency_hz, length + _CONTROL_RESERVE) is not None

        return bisect(range(most), False, key=is_refused) if is_refused(most) else most

    def _next_channel(self, terms: Grant) -> int:
        """The next grant was made before this slot's reading, so a lucky find is kept for a
        slot."""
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
        if (
            control.plan != self._plan
            or max(control.phase, frame.header.next_channel) >= meeting.channels
        ):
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
        for _, fault in self._radio.faults():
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
