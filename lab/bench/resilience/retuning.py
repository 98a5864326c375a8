"""How soon a new θ_min is on the air of a link in real time, and whether a slot is lost to it."""

import time

from cogradio.lab.bench.harness.result import Row
from cogradio.lab.bench.harness.rig import Rig, running_rig, wait_until

_CHANGES = 50
_LIMIT_MS = 100.0


def measure() -> list[Row]:
    delays_ms = []
    whole = 0
    undisturbed = 0
    with running_rig() as rig:
        for theta_min in [0.8, 0.95] * (_CHANGES // 2):
            last = _last_slot(rig)
            delays_ms.append(_change(rig, theta_min, last))
            whole += _loses_no_slot(rig, last)
            undisturbed += _loses_no_slot(rig, _last_slot(rig))  # a busy host loses some anyway
    worst_ms = max(delays_ms)
    delay = f"ms from the request to the first slot's report, at worst in {_CHANGES} changes"
    slots = f"changes that lost no slot; so did {undisturbed} like spans without a change"
    return [
        Row.less("retuning-delay", worst_ms, _LIMIT_MS, 1.0, delay),
        Row.more("retuning-slots", whole, _CHANGES, 1.0, slots),
    ]


def _last_slot(rig: Rig) -> str:
    return str(rig.ask("recent")["reports"][-1]["slot"])


def _change(rig: Rig, theta_min: float, last: str) -> float:
    began = time.monotonic()
    slot = rig.ask("set", f"link.theta_min={theta_min}")["slot"]
    wait_until(lambda: any(r["slot"] >= slot for r in rig.ask("recent", last)["reports"]), "a slot")
    return 1e3 * (time.monotonic() - began)


def _loses_no_slot(rig: Rig, last: str) -> bool:
    time.sleep(0.1)
    return all(report["used"] for report in rig.ask("recent", last)["reports"])
