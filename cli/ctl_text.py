"""A daemon's answers, for a person to read."""

import json
from collections.abc import Iterator
from typing import Any

from cogradio.engine.units import mhz

_HELD = {True: "held", False: "NOT held", None: "no frames to judge by"}


def lines(command: str, answer: dict[str, Any]) -> Iterator[str]:
    match command:
        case "status":
            yield from (f"{label:12}{value}" for label, value in _status(answer))
        case "health":
            yield "; ".join(answer["problems"]) or "healthy"
        case "set" | "reload":
            changes = _settings(answer["changes"])
            yield f"from slot {answer['slot']}: {changes}" if changes else "nothing has changed"
        case "explain":
            yield from _explanation(answer)
        case "save":
            yield f"stored what {answer['stored_slots']} slots taught"
        case "mute":
            yield "muted, over restarts too, until unmute"
        case "unmute":
            yield "no longer muted"


def _status(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    peer = {True: ", linked", False: ", not linked", None: ""}[status["linked"]]
    yield "state", f"{status['state']}{peer}, {status['slots']} slots, pid {status['pid']}"
    yield "policy", status["policy"]
    if status["psr"] is not None:
        yield "recent PSR", f"{status['psr']:.3f}"
    yield "θ_min", f"{status['theta_min']:g}, {_HELD[status['theta_min_held']]}"
    if status["method"]:
        yield "method", status["method"] + _at(status["snr_db"])
    channels = ", ".join(map(mhz, status["channels_hz"]))
    if status["spectrum_policy"]:
        channels += f"; {status['spectrum_policy']}, ζ {status['collision_limit']:g}"
    yield "channels", channels
    yield from ((key, json.dumps(status[key])) for key in ("pinned", "banned") if status[key])
    if status["overrides"]:
        yield "overrides", _settings(status["overrides"])
    if status["stored_slots"] is not None and status["start"]:
        yield "memory", f"started {status['start']}; {status['stored_slots']} slots stored"
    if counters := {name: count for name, count in status["counters"].items() if count}:
        yield "counters", _settings(counters)
    yield from (("notice", notice) for notice in status["notices"])
    yield from (("PROBLEM", problem) for problem in status["problems"])


def _explanation(told: dict[str, Any]) -> Iterator[str]:
    yield (
        f"slot {told['slot']}, channel {told['channel']}{_at(told['snr_db'])}:"
        f" {told['policy']} chose {told['choice']}, for θ_min {told['theta_min']:g}"
    )
    yield f"reason: {told['reason']}"
    if told["rules"] or told["power_db"]:
        yield f"under: {', '.join(told['rules'])}; power {told['power_db']:g} dB"
    yield f"{'method':28}{'rate':>6}{'PSR':>8}{'90% interval':>17}{'index':>9}"
    for each in told["candidates"]:
        interval = f"{each['psr_low']:.3f} to {each['psr_high']:.3f}"
        yield (
            f"{each['method']:28}{each['rate']:6.2f}{each['psr']:8.3f}{interval:>17}"
            f"{each['index']:9.3f}"
        )


def _at(snr_db: float | None) -> str:
    return "" if snr_db is None else f" at {snr_db:.1f} dB"


def _settings(values: dict[str, Any]) -> str:
    return ", ".join(f"{key}={json.dumps(value)}" for key, value in values.items())
