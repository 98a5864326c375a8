"""A cycle that outlives its radios: it waits for one, loses it, and goes on with the next."""

from __future__ import annotations

import logging
import math
import time
from collections import deque
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, Protocol

from msgspec import structs

from cogradio.daemon import systemd
from cogradio.daemon.call_queue import CallQueue
from cogradio.daemon.config.plan import Plan
from cogradio.daemon.radio.client import RadioClient, RadioLostError
from cogradio.daemon.radio.connection import JOIN_S, TunableRadio, open_radio
from cogradio.daemon.state_store import learned_on
from cogradio.daemon.telemetry.recent_stats import RecentStats
from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.vocabulary import Observer
from cogradio.flowgraphs.transport.protocol import SetChannels

if TYPE_CHECKING:
    from cogradio.daemon.cycle import Cycle

_FIRST_PAUSE_S, _LONGEST_PAUSE_S = 0.05, 1.0  # between attempts that fail
_TICK_S = 0.02
_WAITS_TO_READY = 25  # half a second, after which systemd need not wait for the radio too
_NOTICES = 10

log = logging.getLogger(__name__)


class ChangeObserver(Observer, Protocol):
    """Receives config changes made during a run, as well as reports and frame results."""

    def on_change(self, slot: int, changes: Mapping[str, Any]) -> None:
        """The config differs from `slot` on: `changes` holds resolved values by dotted key."""


class _StoppedError(Exception):
    """Ends the wait for a radio."""


class Service:
    """Other threads may read its attributes, and change them through its `calls` queue."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.calls = CallQueue()
        self.between_runs = CallQueue()  # those that need the radio, with no grant in flight
        self.stats = RecentStats(self.calls)
        self.observers: list[ChangeObserver] = []
        self.cycle: Cycle | None = None
        self.radio: TunableRadio | None = None
        self.capabilities = plan.setup.capabilities
        self.notices: deque[str] = deque(maxlen=_NOTICES)
        self.is_muted = self._is_stopping = self.is_ready = False
        self.rejoins = self._waits = 0
        self._learned_on: dict[str, str] = {}
        self._start_s = 0.0

    def run(
        self,
        slots: float,
        duration_s: float,
        meanwhile: Callable[[], None],
        equip: Callable[[Cycle, TunableRadio], None],
    ) -> None:
        """`meanwhile` is called as the first radio starts, and `equip` before its first slot."""
        is_bounded = min(slots, duration_s) < math.inf
        pause_s = _FIRST_PAUSE_S
        gives_up_s = time.monotonic() + JOIN_S
        while not self._is_stopping:
            slots_before = self.stats.slots
            try:
                join_s = gives_up_s - time.monotonic() if is_bounded else math.inf
                with open_radio(self.plan, meanwhile, self._on_wait, join_s) as radio:
                    try:
                        cycle = self._join(radio, equip)
                        self._serve(cycle, slots, duration_s)
                    finally:
                        self.radio = None
                return
            except _StoppedError:
                return
            except RadioLostError as error:
                if self.stats.slots > slots_before:
                    gives_up_s = time.monotonic() + JOIN_S
                    pause_s = _FIRST_PAUSE_S
                if not self._may_retry(is_bounded, gives_up_s):
                    raise
                notice = f"{error}; waiting for it to come back"
                if not (self.notices and self.notices[-1] == notice):
                    self.tell(notice)
                systemd.notify("STATUS=waiting for the radio")
            meanwhile = _nothing
            for _ in range(math.ceil(pause_s / _TICK_S)):
                self._attend()
                time.sleep(_TICK_S)
            pause_s = min(2 * pause_s, _LONGEST_PAUSE_S)

    def stop(self) -> None:
        self._is_stopping = True
        if self.cycle:
            self.cycle.stop()

    def tell(self, notice: str) -> None:
        self.notices.append(notice)
        log.warning(notice)

    def mute(self, is_muted: bool) -> None:
        """On the cycle's thread."""
        self.is_muted = is_muted
        if self.cycle:
            self.cycle.mute(is_muted)
        if is_muted and self.radio:
            self.radio.hush()

    def pause(self) -> None:
        """On the cycle's thread, so that the calls in `between_runs` are made."""
        if self.cycle:
            self.cycle.pause()

    def set_channels(self, plan: Plan) -> None:
        """Between runs. A radio that is away is told when it comes."""
        channels_hz = plan.setup.device.channels_hz
        scenario = plan.setup.scenario
        if self.radio:
            self.radio.set_channels(
                SetChannels(channels_hz, scenario.primaries, scenario.channel_gains_db)
            )
        self.capabilities = structs.replace(self.capabilities, channels_hz=channels_hz)

    def _may_retry(self, is_bounded: bool, gives_up_s: float) -> bool:
        if self.plan.config.radio.endpoint:
            return not is_bounded or time.monotonic() < gives_up_s
        # A child that never ran would not the next time, and a new one would spoil a recording.
        setup = self.plan.setup
        return not (is_bounded or self.cycle is None or setup.source or setup.sink)

    def _on_wait(self) -> None:
        self._attend()
        if self._is_stopping and self.radio is None:
            raise _StoppedError

    def _attend(self) -> None:
        self.calls.run()
        if self.radio is None:
            self.between_runs.run()
        self._waits += 1
        if self._waits == _WAITS_TO_READY and self.plan.config.radio.endpoint and not self.is_ready:
            self._announce("waiting for the radio")

    def _join(self, radio: TunableRadio, equip: Callable[[Cycle, TunableRadio], None]) -> Cycle:
        from cogradio.daemon.cycle import Cycle  # slow to import

        self.radio = radio
        self._agree_on_channels(radio)
        if self.cycle is None:
            cycle = Cycle(self.plan.config, radio, self.plan.setup.seed, self.tell)
            self.capabilities, self._learned_on = radio.capabilities, learned_on(radio)
            equip(cycle, radio)
            self.cycle = cycle
            self._start_s = radio.start_s
        else:
            able = structs.replace(radio.capabilities, software=self.capabilities.software)
            if (able, learned_on(radio)) != (self.capabilities, self._learned_on):
                raise RadioError("the radio came back with other settings; restart this daemon")
            assert isinstance(radio, RadioClient)
            radio.start_from(self.cycle.now_s)
            self.cycle.rejoin(radio)
            self.rejoins += 1
            self.tell("the radio is back")
        self.cycle.mute(self.is_muted)
        if self.is_muted:
            radio.hush()
        self._announce("running")
        return self.cycle

    def _agree_on_channels(self, radio: TunableRadio) -> None:
        """A list is the daemon's to give. Without one, the radio goes to its own frequency."""
        wanted_hz = self.plan.setup.device.channels_hz
        if radio.capabilities.channels_hz == wanted_hz:
            return
        try:
            if wanted_hz == (self.plan.config.radio.frequency,):
                radio.set_channels(SetChannels())
            else:
                self.set_channels(self.plan)
        except InputError:
            if self.cycle is None:  # otherwise it is the radio that has changed
                raise

    def _serve(self, cycle: Cycle, slots: float, duration_s: float) -> None:
        if self._is_stopping:
            cycle.stop()
        while True:
            self.between_runs.run()
            left = slots - self.stats.slots, duration_s - (cycle.now_s - self._start_s)
            if not cycle.run([*self.observers, self.stats], *left):
                return

    def _announce(self, status: str) -> None:
        systemd.notify(*([] if self.is_ready else ["READY=1"]), f"STATUS={status}")
        self.is_ready = True


def _nothing() -> None:
    pass
