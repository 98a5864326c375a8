"""Changing a running service's config, whole or not at all.

A change is checked and prepared on the caller's thread, and only applied on the cycle's.
"""

import json
import logging
import threading
from collections.abc import Iterator, Sequence
from typing import Any

import msgspec
from msgspec import structs

from cogradio.daemon.config import ConfigFile, Plan, resolve_config, with_policy
from cogradio.daemon.errands import outcome
from cogradio.daemon.overrides import LIVE_SECTIONS, parse_setting, with_key
from cogradio.daemon.plugins import LINK
from cogradio.daemon.service import Service
from cogradio.engine.errors import InputError
from cogradio.engine.link.settings import LinkSettings, check_against
from cogradio.engine.validation import build
from cogradio.flowgraphs.channel_change import PER_CHANNEL

PATIENCE_S = 30.0
_OF_A_POLICY = {
    "link.policy": ("link.options", "link.method"),
    "spectrum.policy": ("spectrum.options",),
}
_CHANNELS = "spectrum.channels"

log = logging.getLogger(__name__)


class Tuner:
    def __init__(self, service: Service, file: ConfigFile, written: Any) -> None:
        self._service, self._file, self._written = service, file, written
        self._loaded = service.plan
        self._one_at_a_time = threading.Lock()
        self.overrides: dict[str, Any] = {}  # what differs from the file, as it was last loaded

    def set(self, settings: Sequence[str]) -> dict[str, Any]:
        given = dict(map(parse_setting, settings))
        with self._one_at_a_time:
            written, plan, folder = self._written, self._service.plan, self._file.path.parent
            running = _flat(plan)
            for key in given.keys() & _OF_A_POLICY.keys():
                if str(given[key]).lower() != str(running.get(key)).lower():
                    for former in _OF_A_POLICY[key]:
                        written = with_key(written, former, None)
            for key, value in given.items():
                written = with_key(written, key, value)
            if all(key.startswith("link.") for key in given):  # no trace or profile is read again
                link = build(LinkSettings, written["link"], folder, "link")
                link = with_policy(link, LINK, folder)
                plan = plan._replace(config=structs.replace(plan.config, link=link))
            else:
                plan = resolve_config(written, folder, (), plan.setup.seed, self._loaded.setup)
            answer = self._change_to(plan)
            self._written, self.overrides = written, _operators(_differences(self._loaded, plan))
        return answer

    def reload(self) -> dict[str, Any]:
        with self._one_at_a_time:
            written, plan = self._file.load(self._service.plan.setup.seed)
            answer = self._change_to(plan)
            self._written, self._loaded, self.overrides = written, plan, {}
        return answer

    def _change_to(self, plan: Plan) -> dict[str, Any]:
        service = self._service
        changes = _differences(service.plan, plan)
        _refuse_restarts(changes, is_same_profile=plan.setup.profile == service.plan.setup.profile)
        if service.cycle is None and service.capabilities.methods:
            check_against(plan.config.link, service.capabilities.methods)
        cycle = service.cycle
        prepared = cycle and cycle.retune(plan.config)

        def apply() -> int:
            # The first radio may have come since.
            switch = prepared or (service.cycle and service.cycle.retune(plan.config))
            if _CHANNELS in changes:
                service.vitals.reports.clear()  # they name channels by the old numbers
                service.set_channels(plan)
            if switch:
                switch()
            service.plan, slot = plan, service.cycle.next_slot if service.cycle else 0
            if "link.theta_min" in changes:
                service.vitals.judge_anew()
            for follower in service.followers if changes else ():
                follower.on_change(slot, changes)
            return slot

        if _CHANNELS in changes:
            future = service.between_runs.post(apply)
            service.errands.post(service.pause)
        else:
            future = service.errands.post(apply)
        slot = outcome(future, PATIENCE_S)
        changes = _operators(changes)
        if changes:
            log.info(f"from slot {slot}: {json.dumps(changes)}")
        return {"slot": slot, "changes": changes}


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

    return dict(pairs()) | {_CHANNELS: plan.setup.channels_hz}
