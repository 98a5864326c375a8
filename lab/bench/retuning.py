"""How soon a new θ_min is on the air of a link in real time, and whether a slot is lost to it."""

import time

from cogradio.lab.bench.result import Row
from cogradio.lab.bench.rig import Rig, running_rig, wait_until

_CHANGES, _LIMIT_MS = 50, 100.0


def measure() -> list[Row]:
    with running_rig() as rig:
        changes = [_change(rig, 0.8 if n % 2 else 0.95) for n in range(_CHANGES)]
    delays_ms, is_whole = zip(*changes, strict=True)
    worst_ms, whole = max(delays_ms), sum(is_whole)
    unit = f"ms from the request to the first slot's report, at worst in {_CHANGES} changes"
    return [
        Row("retuning-delay", worst_ms, _LIMIT_MS, _LIMIT_MS / worst_ms, 1.0, unit),
        Row("retuning-slots", whole, _CHANGES, whole / _CHANGES, 1.0, "changes that lost no slot"),
    ]


def _change(rig: Rig, theta_min: float) -> tuple[float, bool]:
    last = str(rig.ask("recent")["reports"][-1]["slot"])
    began = time.monotonic()
    slot = rig.ask("set", f"link.theta_min={theta_min}")["slot"]
    wait_until(lambda: any(r["slot"] >= slot for r in rig.ask("recent", last)["reports"]), "a slot")
    delay_ms = 1e3 * (time.monotonic() - began)
    time.sleep(0.1)
    return delay_ms, all(report["used"] for report in rig.ask("recent", last)["reports"])
