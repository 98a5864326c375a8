"""A PSR model that scikit-learn fits: to the link's latest trials, or once, to run logs."""

import hashlib
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Literal

import msgspec
import numpy as np
from scipy.special import expit

from cogradio.engine.errors import InputError
from cogradio.engine.link.background import BackgroundJob, Worker
from cogradio.engine.link.bursts import SlotOutcome
from cogradio.engine.link.constraints.objective import Objective
from cogradio.engine.link.knowledge.features import MARGIN, Features
from cogradio.engine.link.memory import Arrays, fill
from cogradio.engine.link.policies.base.learner import Learner
from cogradio.engine.vocabulary import Method

_KEPT_TRIALS = 4096
_FIRST_FIT = 128
_LONGEST_WAIT = 1024
_MOST_MODEL_BYTES = 2**20


class ModelFile(msgspec.Struct):
    """Plain numbers, as JSON."""

    format: Literal["cogradio-model-1"]
    policy: str
    methods: list[str]
    features: list[str]
    arrays: dict[str, list[list[float]]]


class Fitted(Learner):
    """Until the first fit, it goes by the published curves."""

    name: ClassVar[str]
    library: ClassVar[str]  # the module that `fit` imports
    learned = ("_trials_seen", "_seen", "_online", "_fitted_to", "_trim_db", "_sights")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        width = len(self._features.names)
        self._trials_seen = np.zeros((_KEPT_TRIALS, width + 1))  # a ring: features, share passed
        self._seen, self._fitted_to = np.zeros((), int), np.zeros((), int)  # counts of trials
        self._online = self.blank(width)
        self._job = BackgroundJob()
        self._given = self.options.model and self.load(self.options.model, self.methods)
        if self._given:
            self.source = hashlib.sha256(self.dump(self._given, self.methods)).digest()
        self.evaluate(self._online, np.zeros((1, width)))  # a kernel must not load mid-run

    @staticmethod
    @abstractmethod
    def blank(width: int) -> Arrays:
        """A model's arrays, for so many features."""

    @staticmethod
    @abstractmethod
    def fit(rows: np.ndarray, passed: np.ndarray, seed: int) -> Arrays: ...

    @staticmethod
    @abstractmethod
    def evaluate(model: Arrays, rows: np.ndarray) -> np.ndarray: ...

    @staticmethod
    def check(model: Arrays, width: int) -> None:
        """Raise `ValueError` if arrays of the right shapes are still no model."""

    @classmethod
    def train(cls, features: Features, rows: np.ndarray, passed: np.ndarray, seed: int) -> Arrays:
        made_up, their_psr = features.anchors(rows, passed, np.random.default_rng(seed))
        return cls.fit(np.vstack([rows, made_up]), np.concatenate([passed, their_psr]), seed)

    @classmethod
    def dump(cls, model: Arrays, methods: Sequence[Method]) -> bytes:
        names = [method.name for method in methods], Features(methods).names
        arrays = {key: array.tolist() for key, array in model.items()}
        return msgspec.json.encode(ModelFile("cogradio-model-1", cls.name, *names, arrays)) + b"\n"

    @classmethod
    def load(cls, path: Path, methods: Sequence[Method]) -> Arrays:
        width = len(Features(methods).names)
        try:
            with path.open(encoding="utf-8-sig") as file:
                stored = msgspec.json.decode(file.read(_MOST_MODEL_BYTES), type=ModelFile)
            if stored.policy != cls.name:
                raise ValueError(f"it is for the policy {stored.policy}")
            if stored.methods != [method.name for method in methods]:
                raise ValueError("it was trained on a radio with other methods")
            model = cls.blank(width)
            fill(model, {key: np.array(rows) for key, rows in stored.arrays.items()})
            cls.check(model, width)
        except OSError as error:
            raise InputError(f"link.options.model: cannot read {path}: {error.strerror}") from None
        except (ValueError, msgspec.DecodeError, RecursionError) as error:
            raise InputError(
                f"link.options.model: {path} is no {cls.name} model for this radio: {error}"
            ) from None
        return model

    @property
    def model(self) -> Arrays | None:
        return self._given or (self._online if self._fitted_to else None)

    def equip(self, objective: Objective, worker: Worker | None) -> None:
        super().equip(objective, worker)
        self._job = BackgroundJob(
            None if self._given else worker, type(self).__module__, self.library
        )

    def lasting(self) -> Arrays:
        counts = {"seen": self._seen, "fitted_to": self._fitted_to}
        return {"trials": self._trials_seen, **counts, **self._online}

    def recall(self, stored: Mapping[str, np.ndarray], downtime_s: float) -> None:
        super().recall(stored, downtime_s)
        passed = self._trials_seen[:, -1]
        if not (0 <= self._fitted_to <= self._seen and 0 <= passed.min() <= passed.max() <= 1):
            raise ValueError("its trials make no sense")
        self.check(self._online, len(self._features.names))

    def _predict(self, methods: np.ndarray, snrs_db: np.ndarray, spread_db: float) -> np.ndarray:
        rows = self._features.rows(methods, snrs_db, spread_db)
        model = self.model
        return expit(rows[..., MARGIN]) if model is None else self.evaluate(model, rows)

    def _trials(self, snrs_db: np.ndarray, spread_db: float) -> np.ndarray:
        """Those that are kept, within a decibel of each method's margin."""
        seen_db = self._trials_seen[: self._seen, MARGIN, None]
        return (abs(seen_db - (snrs_db - self._features.thresholds_db)) < 1).sum(axis=0)

    def _record(self, burst: SlotOutcome, snr_db: float, spread_db: float) -> None:
        if burst.weight < 0.5 or self._given:
            return
        trial = self._trials_seen[self._seen % _KEPT_TRIALS]
        trial[:-1] = self._features.rows(np.array(burst.method), np.array(snr_db), spread_db)
        trial[-1] = burst.passed
        self._seen += 1
        if (model := self._job.collect()) is not None:
            self._online = model
            self._trim_db = 0.0
            self._fitted_to[...] = self._seen
        wait = min(max(int(self._fitted_to), _FIRST_FIT), _LONGEST_WAIT)
        if self._job.is_idle and self._seen >= self._fitted_to + wait:
            trials = self._trials_seen[: self._seen].copy()
            seed = int(self.rng.integers(2**31))
            job = partial(self.train, self._features, trials[:, :-1], trials[:, -1], seed)
            self._job.start(job)
