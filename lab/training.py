"""`cogradio train`: a `tree` or `neural` model from run logs."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np
from scipy.special import expit

from cogradio.daemon.telemetry.run_log_segments import closed_segments
from cogradio.engine.errors import InputError
from cogradio.engine.link.knowledge.features import MARGIN, Features, Sight
from cogradio.engine.link.policies.base.fitted import Fitted
from cogradio.engine.link.policies.tree import Tree, rules
from cogradio.engine.link.settings import LINK_POLICIES, require
from cogradio.engine.vocabulary import Measurements, Method
from cogradio.lab.report.reading import Header, Line, read_log

LEAST_TRIALS, MOST_TRIALS = 200, 100_000  # of more, so many are drawn at random
_HELD_OUT = 0.2


class _Frame(Line, gc=False):
    power_db: float = 0.0
    eigen_spread_db: float | None = None
    effective_snr_db: dict[str, float | None] = msgspec.field(default_factory=dict)


class Trained(NamedTuple):
    """Holds the bytes of a fitted model's file, and the figures that summarise its training."""

    file: bytes
    figures: dict[str, Any]


def train(policy: str, logs: Sequence[Path], seed: int) -> Trained:
    """The errors are on the last fifth of the frames, of a model that was fitted without them."""
    require("sklearn", "training")
    kind: type[Fitted] = LINK_POLICIES[policy].load()
    segments = {each.resolve() for log in logs if log.exists() for each in closed_segments(log)}
    logs = [log for log in logs if log.resolve() not in segments]  # those come with their newest
    methods = _methods_of(logs)
    features = Features(methods)
    found = (trial for log in logs for trial in _trials(log, methods, features))
    trials = np.fromiter((value for trial in found for value in trial), float).reshape(-1, 4)
    frames = len(trials)
    if frames < LEAST_TRIALS:
        raise InputError(
            f"training needs {LEAST_TRIALS} frames with an outcome and an earlier SNR, not {frames}"
        )
    drawn = np.random.default_rng(seed).permutation(frames)[:MOST_TRIALS]
    numbers, snrs_db, spreads_db, passed = trials[np.sort(drawn)].T
    rows = features.rows(numbers.astype(int), snrs_db, spreads_db)
    cut = int(len(drawn) * _HELD_OUT)
    tested = kind.train(features, rows[:-cut], passed[:-cut], seed)
    predictions = kind.evaluate(tested, rows[-cut:]), expit(rows[-cut:, MARGIN])
    ours, curves = (float(np.mean((psr - passed[-cut:]) ** 2)) for psr in predictions)
    model = kind.train(features, rows, passed, seed)
    figures = {"policy": policy, "frames": frames, "brier": ours, "brier_of_curves": curves}
    if kind is Tree:
        figures["rules"] = list(rules(model, features.names).values())
    return Trained(kind.dump(model, methods), figures)


def _methods_of(logs: Sequence[Path]) -> list[Method]:
    headers = [
        next((h for h in read_log(log, Line) if isinstance(h, Header)), None) for log in logs
    ]
    tables = [
        msgspec.convert(h.methods if h else [], list[Method], from_attributes=True) for h in headers
    ]
    for log, methods in zip(logs, tables, strict=True):
        if not methods:
            raise InputError(f"{log} is not a log of 'cogradio run --log'")
        if methods != tables[0]:
            raise InputError(f"{log} and {logs[0]} come from radios with different methods")
    return tables[0]


def _trials(
    log: Path, methods: Sequence[Method], features: Features
) -> Iterator[tuple[int, float, float, bool]]:
    """Each frame's method, the SNR and spread that were known before its slot, and its fate."""
    numbers = {method.name: number for number, method in enumerate(methods)}
    known: dict[int, Sight] = {}  # by channel, at full power
    news: dict[int, Sight] = {}  # from the present slot
    silences: dict[int, int] = {}  # by channel, the slots since it was last heard from
    slot = -1
    for line in read_log(log, _Frame):
        if not isinstance(line, _Frame) or line.outcome not in ("ack", "nack", "timeout"):
            continue
        if line.method not in numbers:
            raise InputError(f"{log}: its header lists no method {line.method!r}")
        if line.slot != slot:
            known = known | news
            news = {}
            slot = line.slot
            silences[line.channel] = silences.get(line.channel, 0) + 1
        if line.outcome != "timeout":
            silences[line.channel] = 0
        if (sight := known.get(line.channel)) and silences.get(line.channel, 0) <= 1:  # no outage
            method = numbers[line.method]
            snr_db = sight.snrs_db[method] + line.power_db
            yield method, snr_db, sight.spread_db, line.outcome == "ack"
        by_mode = {mode: db for mode, db in line.effective_snr_db.items() if db is not None}
        if sight := features.sight(Measurements(line.snr_db, line.eigen_spread_db, by_mode)):
            news[line.channel] = sight._replace(snrs_db=sight.snrs_db - line.power_db)
