"""What `ctl` can ask of a running service. Each is answered on the caller's own thread."""

import logging
import os
import threading
from collections.abc import Callable, Sequence
from concurrent import futures
from itertools import takewhile
from typing import Any

from cogradio.daemon.call_queue import UnansweredError, outcome
from cogradio.daemon.control.mute import MuteMark
from cogradio.daemon.control.tuning import TIMEOUT_S, Tuner
from cogradio.daemon.service import Service
from cogradio.daemon.state_store import StateStore
from cogradio.daemon.telemetry.recent_stats import problems
from cogradio.engine.errors import InputError, RadioError, nearest
from cogradio.engine.policies import PolicyError

_STUCK_S = 2.0

log = logging.getLogger(__name__)


def save(service: Service, store: StateStore) -> None:
    """On any thread but the cycle's."""
    if cycle := service.cycle:
        snapshot = service.calls.post(lambda: store.snapshot(cycle, service.stats.slots))
        store.save(outcome(snapshot, _STUCK_S))


class Commands:
    """Answers the `ctl` requests, such as status, set and mute, for a running service."""

    def __init__(
        self, service: Service, tuner: Tuner, mark: MuteMark, store: StateStore | None
    ) -> None:
        self._service = service
        self._tuner = tuner
        self._mark = mark
        self._store = store
        self._muting = threading.Lock()
        self.start: str | None = None  # cold or warm, once that is known

    def __call__(self, command: str, arguments: Sequence[str]) -> Any:
        commands: dict[str, Callable[[], Any]] = {
            "status": self._status,
            "health": self._health,
            "explain": self._explain,
            "recent": lambda: self._recent(arguments),
            "save": self._save,
            "set": lambda: self._tuner.set(arguments),
            "reload": self._tuner.reload,
            "mute": lambda: self._mute(True),
            "unmute": lambda: self._mute(False),
        }
        if command not in commands:
            raise InputError(f"there is no command {command!r}{nearest(command, commands)}")
        try:
            return commands[command]()
        except (InputError, PolicyError) as error:
            log.warning(f"{command} was refused: {error}")
            raise

    def _status(self) -> dict[str, Any]:
        service = self._service
        store = self._store
        link = service.plan.config.link
        spectrum = service.plan.config.spectrum
        figures = service.stats.figures(service.capabilities, link.theta_min)
        if service.radio is None or service.cycle is None:
            state = "waiting for the radio" if service.is_ready else "starting"
            figures["linked"] = figures["linked"] and False
        else:
            state = "muted" if service.is_muted else "running"
        found = problems(figures) if state == "running" else [state]
        return {
            "state": state,
            **figures,
            "policy": link.policy,
            "pinned": link.pinned,
            "banned": link.banned,
            "spectrum_policy": spectrum and spectrum.policy,
            "collision_limit": spectrum and spectrum.collision_limit,
            "channels_hz": service.plan.setup.device.channels_hz,
            "muted": service.is_muted,
            "overrides": self._tuner.overrides,
            "start": self.start,
            "stored_slots": store and store.stored_slots,
            "rejoins": service.rejoins,
            "pid": os.getpid(),
            "notices": list(service.notices.copy()),
            "problems": found + ([store.trouble] if store and store.trouble else []),
        }

    def _health(self) -> dict[str, Any]:
        status = self._status()
        cycle = self._service.cycle
        found = status["problems"]
        if cycle and status["state"] == "running":
            try:
                is_within_reach = self._service.calls.call(cycle.link.is_within_reach, _STUCK_S)
                if status["theta_min_held"] is False and not is_within_reach:
                    found.append("no method that is allowed can hold θ_min on this channel")
            except UnansweredError:
                found.append("the cycle is stuck")
        return {"healthy": not found, "problems": found, "notices": status["notices"]}

    def _explain(self) -> Any:
        cycle = self._service.cycle
        explanation = cycle and self._service.calls.call(cycle.link.explain, _STUCK_S)
        if explanation is None:
            raise RadioError("no method has been chosen yet")
        return explanation

    def _recent(self, seen: Sequence[str]) -> dict[str, Any]:
        """The reports after the slot that is `seen`."""
        service = self._service
        link = self._service.plan.config.link
        radio = service.capabilities
        newest_first = reversed(service.stats.reports.copy())
        reports = list(takewhile(lambda each: str(each.slot) not in seen, newest_first))[::-1]
        if service.capabilities is not radio:  # they may name channels by either list
            reports = []
        settings = {"link.policy": link.policy, "link.theta_min": link.theta_min}
        return {"settings": settings, "capabilities": radio, "reports": reports}

    def _save(self) -> dict[str, Any]:
        if self._store is None:
            raise InputError("daemon.state is not set, so nothing is stored")
        save(self._service, self._store)
        if self._store.trouble:
            raise RadioError(self._store.trouble)
        return {"stored_slots": self._store.stored_slots}

    def _mute(self, is_muted: bool) -> dict[str, Any]:
        """Silence comes before the disk is waited for, and ends only after."""
        service = self._service
        with self._muting:
            if not is_muted:
                self._mark.remove()
            done = service.calls.post(lambda: service.mute(is_muted))
            log.warning("muted" if is_muted else "no longer muted")
            if is_muted:
                self._mark.make()
            if service.radio:  # or it is the first thing to be done
                futures.wait([done], TIMEOUT_S)
        return {"muted": is_muted}
