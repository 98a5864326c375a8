"""Linux's minstrel_ht, for hardware that sends each frame once. A MIMO mode is a group."""

from collections import deque
from typing import Any

import numpy as np

from cogradio.engine.link.policy import LinkPolicy, Situation, ladders
from cogradio.engine.vocabulary import FrameResult

_FILTER = np.array([1173, 5273, -2350]) / 4096
_LEAST = 1 / 4096
_PROBE_SPACING = 20 / 50  # of the statistics interval
_BUCKET = 5


class Minstrel(LinkPolicy):
    """Without multi-rate retry it has no retry chain, and probes only each group's next rate up."""

    uses_counts = False
    learned = ("_attempts", "_successes", "_psr", "_former_psr", "_tried", "_best")

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._ladders = deque(ladders(self.methods).values())
        self._attempts, self._successes = np.zeros((2, len(self.methods)))
        self._psr, self._former_psr = np.zeros((2, len(self.methods)))
        self._tried = np.zeros(len(self.methods), bool)
        self._best = int(np.argmin(self.rates))
        self._probes: deque[int] = deque()
        self._refreshed_s = self._probed_s = 0.0
        self._allowed = np.ones(len(self.methods), bool)

    def choose(self, situation: Situation) -> int:
        if not np.array_equal(situation.allowed, self._allowed):
            self._allowed = situation.allowed
            self._rank()
        is_due = situation.time_s - self._probed_s >= _PROBE_SPACING * self.options.interval_s
        if self._probes and is_due:
            self._probed_s = situation.time_s
            situation.reason = "exploring: a group's next rate up"
            return self._probes.popleft()
        situation.reason = "the best throughput in its statistics"
        return self._best

    def learn(self, result: FrameResult) -> None:
        self._attempts[result.method] += 1
        self._successes[result.method] += result.outcome == "ack"
        if abs(result.time_s - self._refreshed_s) >= self.options.interval_s:
            self._refreshed_s = self._probed_s = result.time_s
            self._filter_statistics()
            self._rank()

    def _filter_statistics(self) -> None:
        used = self._attempts > 0
        sample = np.maximum(self._successes[used] / self._attempts[used], _LEAST)
        last, former = (
            np.where(self._tried[used], past[used], sample)
            for past in (self._psr, self._former_psr)
        )
        self._former_psr[used] = last
        self._psr[used] = np.clip(_FILTER @ np.array([sample, last, former]), _LEAST, 1)
        self._tried |= used
        self._attempts[:] = self._successes[:] = 0
        for ladder in self._ladders:  # an untried rate inherits from faster ones that were tried
            faster = np.maximum.accumulate((self._psr * self._tried)[ladder[::-1]])[::-1]
            self._psr[ladder] = np.where(self._tried[ladder], self._psr[ladder], faster)

    def _rank(self) -> None:
        throughput = np.where(self._psr < 0.1, 0, np.minimum(self._psr, 0.9) * self.rates)
        merit = throughput + 1e-9 * self._psr if throughput[self._allowed].any() else -self.rates
        best = np.where(self._allowed, merit, -np.inf).argmax()
        self._best = int(best)
        self._ladders.rotate(-1)
        steps_up = (
            [n for n in ladder if self._allowed[n] and self.rates[n] > self.rates[best]]
            for ladder in self._ladders
        )
        self._probes = deque([faster[0] for faster in steps_up if faster][:_BUCKET])
