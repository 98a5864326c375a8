"""Changing a running service's config, whole or not at all.

A change is checked and prepared on the caller's thread, and only applied on the cycle's.
"""

import json
import logging
import threading
import traceback
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import structs

from cogradio.daemon.call_queue import outcome
from cogradio.daemon.config.overrides import LIVE_SECTIONS, parse_setting, with_key
from cogradio.daemon.config.plan import ConfigFile, Plan, resolve_config, with_policy
from cogradio.daemon.config.plugins import LINK
from cogradio.daemon.control.fallback import FAMILIES, POLICY_KEYS, Fallbacks
from cogradio.daemon.service import Service
from cogradio.engine.errors import InputError, RadioError
from cogradio.engine.link.settings import LinkSettings, check_against
from cogradio.engine.policies import PolicyError
from cogradio.engine.validation import build
from cogradio.flowgraphs.radio.channel_change import PER_CHANNEL

TIMEOUT_S = 30.0
_CHANNELS = "spectrum.channels"

log = logging.getLogger(__name__)


class Tuner:
    """Applies `ctl set` and `ctl reload`, and takes back a plug-in that then fails."""

    def __init__(self, service: Service, file: ConfigFile, written: Any) -> None:
        self._service = service
        self._file = file
        self._written = written
        self._loaded = service.plan
        self._fallbacks = Fallbacks()
        self._one_at_a_time = threading.Lock()

    @property
    def overrides(self) -> dict[str, Any]:
        """What differs from the file, as it was last loaded."""
        return _operators(_differences(self._loaded, self._service.plan))

    def set(self, settings: Sequence[str]) -> dict[str, Any]:
        given = dict(map(parse_setting, settings))
        with self._one_at_a_time:
            former = self._service.plan
            written = self._written_with(given, former)
            folder = self._file.path.parent
            if all(key.startswith("link.") for key in given):  # no trace or profile is read again
                link = build(LinkSettings, written["link"], folder, "link")
                link = with_policy(link, LINK, folder)
                plan = former._replace(config=structs.replace(former.config, link=link))
            else:
                plan = resolve_config(written, folder, (), former.setup.seed, self._loaded.setup)
            return self._change(former, plan, written)

    def reload(self) -> dict[str, Any]:
        with self._one_at_a_time:
            former = self._service.plan
            written, plan = self._file.load(former.setup.seed)
            answer = self._change(former, plan, written)
            self._loaded = plan
        return answer

    def recover(self, section: str, error: PolicyError) -> None:
        """On the cycle's thread: go back to an earlier policy, or else raise `error`."""
        service = self._service
        assert service.cycle
        if getattr(service.plan.config, section).policy in FAMILIES[section].builtins:
            raise error
        while choice := self._fallbacks.pop(section):
            plan, written = choice.restored(service.plan, self._written)
            try:
                switch = service.cycle.retune(plan.config)
            except (InputError, PolicyError):
                continue  # later changes have ruled it out
            if section == "link":
                service.cycle.link.discard_policy()
            switch()
            if error.__cause__:
                log.warning("".join(traceback.format_exception(error.__cause__)).rstrip())
            service.tell(f"{error}; {choice.checked['policy']} takes over again")
            self._record(plan, written, _differences(service.plan, plan))
            return
        raise error

    def _written_with(self, given: dict[str, Any], plan: Plan) -> Any:
        """Another policy does not inherit the options of the last."""
        written = self._written
        running = _flat(plan)
        for section, keys in POLICY_KEYS.items():
            policy = f"{section}.policy"
            if policy in given and str(given[policy]).lower() != str(running.get(policy)).lower():
                for key in keys:
                    written = with_key(written, f"{section}.{key}", None)
        for key, value in given.items():
            written = with_key(written, key, value)
        return written

    def _change(self, former: Plan, plan: Plan, written: Any) -> dict[str, Any]:
        service = self._service
        changes = _differences(former, plan)
        _refuse_restarts(changes, is_same_profile=plan.setup.profile == former.setup.profile)
        if service.cycle is None and service.capabilities.methods:
            check_against(plan.config.link, service.capabilities.methods)
        cycle = service.cycle
        prepared = cycle and cycle.retune(plan.config)

        def apply() -> int:
            if service.plan is not former:
                raise RadioError("a plug-in failed meanwhile; nothing was changed")
            # The first radio may have come since.
            switch = prepared or (service.cycle and service.cycle.retune(plan.config))
            if _CHANNELS in changes:
                service.stats.reports.clear()  # they name channels by the old numbers
                service.set_channels(plan)
            if switch:
                switch()
            self._fallbacks.note_change(former, self._written, plan)
            return self._record(plan, written, changes)

        if _CHANNELS in changes:
            future = service.between_runs.post(apply)
            service.calls.post(service.pause)
        else:
            future = service.calls.post(apply)
        slot = outcome(future, TIMEOUT_S)
        changes = _operators(changes)
        if changes:
            log.info(f"from slot {slot}: {json.dumps(changes)}")
        return {"slot": slot, "changes": changes}

    def _record(self, plan: Plan, written: Any, changes: dict[str, Any]) -> int:
        """On the cycle's thread. Returns the first slot that the changes hold for."""
        service = self._service
        service.plan = plan
        self._written = written
        slot = service.cycle.next_slot if service.cycle else 0
        if "link.theta_min" in changes:
            service.stats.judge_anew()
        for observer in service.observers if changes else ():
            observer.on_change(slot, changes)
        return slot


def _refuse_restarts(changes: dict[str, Any], is_same_profile: bool) -> None:
    along = [f"scenario.{key}" for key in PER_CHANNEL] if _CHANNELS in changes else []
    fixed = [
        key for key in changes if key.partition(".")[0] not in LIVE_SECTIONS and key not in along
    ]
    if fixed or not is_same_profile:
        what = "radio.profile" if "radio.profile" in fixed else ", ".join(fixed) or "the profile"
        raise InputError(f"a change of {what} needs a restart; nothing was changed")


def _operators(changes: dict[str, Any]) -> dict[str, Any]:
    """Without the scenario's lists, which only follow the channels."""
    return {key: value for key, value in changes.items() if not key.startswith("scenario.")}


def _differences(old: Plan, new: Plan) -> dict[str, Any]:
    before, after = _flat(old), _flat(new)
    return {key: after.get(key) for key in after | before if before.get(key) != after.get(key)}


def _flat(plan: Plan) -> dict[str, Any]:
    def pairs() -> Iterator[tuple[str, Any]]:
        for name, section in msgspec.to_builtins(plan.config, enc_hook=str).items():
            if isinstance(section, dict):
                yield from ((f"{name}.{key}", value) for key, value in section.items())
            else:
                yield name, section

    return dict(pairs()) | {_CHANNELS: plan.setup.device.channels_hz}
