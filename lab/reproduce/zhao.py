"""Zhao's experiments, each with a closed form, a bound or an exact value beside ours."""

import itertools
from collections.abc import Callable

import numpy as np

from cogradio.engine.spectrum.bound import upper_bound
from cogradio.engine.spectrum.settings import RoundRobinOptions
from cogradio.engine.spectrum.whittle_index import stationary, whittle_index
from cogradio.lab.reproduce.exact import optimal_value, policy_value, queue_value
from cogradio.lab.reproduce.table import Table
from cogradio.lab.reproduce.zhao_model import (
    Access,
    Channels,
    Run,
    best_access,
    draw_idle,
    play,
    told,
)

IDENTICAL = {"positive": (0.2, 0.8), "negative": (0.8, 0.3)}  # by the sign of p11 − p01
# Channels with little memory tempt a myopic policy away from those with long idle spells.
UNLIKE = (
    (0.6, 0.6), (0.05, 0.92), (0.7, 0.3), (0.08, 0.9), (0.5, 0.6), (0.03, 0.9), (0.1, 0.85),
    (0.6, 0.4),
)  # fmt: skip
_BEFORE, _AFTER = (0.1, 0.6), (0.4, 0.9)
_COLLISION_LIMIT = 0.1
_MISSES = (0.01, 0.025, 0.05, 0.075, 0.1, 0.125, 0.15, 0.2, 0.3)
_PER_SENSED = "idle share of sensed channels"


class ZhaoExperiments:
    """Reproduces Zhao's spectrum access results, beside closed forms, bounds or exact values."""

    def __init__(self, seeds: int, slots: int = 10_000, horizon: int = 8) -> None:
        self._seeds = seeds
        self._slots = slots
        self._horizon = horizon
        self.by_name: dict[str, Callable[[], list[Table]]] = {
            "index": self.index,
            "bound": self.bound,
            "round-robin": self.round_robin,
            "factor": self.factor,
            "optimality": self.optimality,
            "channels": self.channels,
            "tracking": self.tracking,
            "separation": self.separation,
        }

    def index(self) -> list[Table]:
        return [
            Table(
                f"index-{sign}",
                f"Whittle's index for p01 = {p01}, p11 = {p11}",
                [
                    {"belief ω": omega, "whittle": whittle_index(omega, p01, p11), "myopic": omega}
                    for omega in (step / 40 for step in range(41))
                ],
                "index",
            )
            for sign, (p01, p11) in IDENTICAL.items()
        ]

    def bound(self) -> list[Table]:
        table = Table("bound", "Eight unlike channels", [], _PER_SENSED)
        worlds = [world[: self._slots // 4] for world in self._draw(UNLIKE)]
        peers = {"whittle": told(UNLIKE), "myopic": told(UNLIKE), "thompson": None, "random": None}
        for k in (1, 2, 3, 4, 6, 8):
            found = {name: _found(name, options, worlds, k) for name, options in peers.items()}
            table.rows.append({"K": k, "upper bound": upper_bound(UNLIKE, k) / k, **found})
        return [table]

    def round_robin(self) -> list[Table]:
        table = Table("round-robin", f"Eight identical channels: {_PER_SENSED}", [])
        for sign, channel in IDENTICAL.items():
            channels, queue = [channel] * 8, RoundRobinOptions(sign)  # type: ignore[arg-type]
            worlds = self._draw(channels)
            for k in (1, 3):
                table.rows.append(
                    {
                        "correlation": sign,
                        "K": k,
                        "round-robin": _found("round-robin", queue, worlds, k),
                        "whittle": _found("whittle", told(channels), worlds, k),
                        "exact": queue_value(*channel, 8, k) / k,
                    }
                )
        return [table]

    def factor(self) -> list[Table]:
        tables = []
        n = 6
        for sign, channel in IDENTICAL.items():
            title = f"Six identical channels, {sign} correlation"
            tables.append(Table(f"factor-{sign}", title, [], "approximation factor η"))
            for k in range(1, n + 1):
                optimal, whittle = self._exact([channel] * n, k)
                tables[-1].add(K=k, whittle=whittle / optimal, guarantee=_guarantee(sign, n, k))
        return tables

    def optimality(self) -> list[Table]:
        table = Table(
            "optimality", f"Expected idle readings per slot, in {self._horizon} slots", []
        )
        sizes = (2, 1), (3, 1), (3, 2), (4, 1), (4, 2), (4, 3)
        for kind, (n, k) in itertools.product([*IDENTICAL, "unlike"], sizes):
            channels = [IDENTICAL[kind]] * n if kind in IDENTICAL else UNLIKE[:n]
            optimal, whittle = self._exact(channels, k)
            proved = kind in IDENTICAL and _guarantee(kind, n, k) == 1
            verdict = {"proved equal": "yes" if proved else "no"}
            table.add(channels=kind, N=n, K=k, whittle=whittle, optimal=optimal, **verdict)
        return [table]

    def channels(self) -> list[Table]:
        table = Table("channels", "N identical channels (0.2, 0.8), K = 1", [], "throughput")
        channel = IDENTICAL["positive"]
        worlds = self._draw([channel] * 10)
        for n in (1, 2, 3, 4, 5, 6, 8, 10):
            first = [world[:, :n] for world in worlds]
            whittle = _found("whittle", told([channel] * n), first, 1)
            exact = queue_value(*channel, n, 1)
            table.add(N=n, limit=_limit(*channel), exact=exact, whittle=whittle)
        return [table]

    def tracking(self) -> list[Table]:
        title = f"From {_BEFORE} to {_AFTER}, N = 8"
        table = Table("tracking", title, [], "throughput")
        step = self._slots // 10
        halves = zip(self._draw([_BEFORE] * 8), self._draw([_AFTER] * 8, stream=3), strict=True)
        worlds = [np.concatenate(each) for each in halves]
        runs = {
            "round-robin": _play("round-robin", RoundRobinOptions("positive"), worlds),
            "whittle, learning": _play("whittle", None, worlds),
        }
        for end in range(step, 2 * self._slots + 1, step):
            found = {
                name: float(run.idle[:, end - step : end].mean()) for name, run in runs.items()
            }
            limit = _limit(*(_BEFORE if end <= self._slots else _AFTER))
            table.rows.append({"slot": end, "limit": limit, **found})
        return [table]

    def separation(self) -> list[Table]:
        title = f"Sensing errors, with ζ = {_COLLISION_LIMIT}"
        x_label = "miss probability δ"
        throughput = Table("separation", title, [], "throughput")
        collisions = Table("separation-access", title, [], "chance of sending")
        channels = [IDENTICAL["positive"]] * 8
        worlds = self._draw(channels)
        bound = upper_bound(channels, 1)
        for miss in _MISSES:
            access = best_access(miss, _COLLISION_LIMIT, samples=10, snr=1.0)
            idle, sent = _play("whittle", told(channels), worlds, access=access)
            throughput.rows.append(
                {
                    x_label: miss,
                    "upper bound": bound * access.if_idle,
                    "whittle": float((idle & sent).mean()),
                }
            )
            collisions.rows.append(
                {
                    x_label: miss,
                    "exact": access.if_idle,
                    "if idle": float(sent[idle].mean()),
                    "ζ": _COLLISION_LIMIT,
                    "if busy": float(sent[~idle].mean()),
                }
            )
        return [throughput, collisions]

    def _draw(self, channels: Channels, stream: int = 0) -> list[np.ndarray]:
        rngs = (np.random.default_rng([seed, stream]) for seed in range(self._seeds))
        return [draw_idle(channels, self._slots, rng) for rng in rngs]

    def _exact(self, channels: Channels, sensed: int) -> tuple[float, float]:
        problem = channels, sensed, self._horizon
        return optimal_value(*problem), policy_value("whittle", *problem)


def _play(
    name: str,
    options: object,
    worlds: list[np.ndarray],
    sensed: int = 1,
    access: Access = Access(),  # noqa: B008
) -> Run:
    """Arrays of [seed, slot, sensed channel]."""
    runs = [play(name, options, idle, sensed, access, seed) for seed, idle in enumerate(worlds)]
    return Run(*np.stack(runs, axis=1))


def _found(name: str, options: object, worlds: list[np.ndarray], sensed: int) -> float:
    return float(_play(name, options, worlds, sensed).idle.mean())


def _limit(p01: float, p11: float) -> float:
    """Throughput for K = 1 as N grows, where p11 ≥ p01: each new channel is met at ω_o."""
    return stationary(p01, p11) / (1 - p11 + stationary(p01, p11))


def _guarantee(sign: str, n: int, k: int) -> float:
    """Liu and Zhao's floor on Whittle's reward over the optimum, for identical channels."""
    if k >= n - 1 or (k == 1 and (sign == "positive" or n == 3)):
        return 1.0
    return k / n if sign == "positive" else max(0.5, k / n)
