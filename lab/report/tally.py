"""What happened in a stretch of time, as sums that can be added together."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from cogradio.daemon.telemetry.score import ratio


class Tally:
    """Sums slots, frames, SNR and channel use over an interval of a run log."""

    def __init__(self, utc: str = "") -> None:
        self.utc = utc  # of its first slot
        self.slots = self.peer_slots = self.linked_slots = self.acked_bytes = self.measured = 0
        self.snr_sum = self.floor_sum = 0.0  # the floor is θ_min, summed over slots
        self.snr_low = math.inf
        self.snr_high = -math.inf
        self.frames = defaultdict[tuple[str, str], int](int)  # by method and outcome
        self.channels = defaultdict[tuple[float, str], int](int)  # by Hz and idle, busy or sent

    @classmethod
    def of(cls, parts: Iterable["Tally"]) -> "Tally":
        whole = cls()
        for part in parts:
            whole.utc = whole.utc or part.utc
            whole.snr_low = min(whole.snr_low, part.snr_low)
            whole.snr_high = max(whole.snr_high, part.snr_high)
            for name, value in vars(part).items():
                if isinstance(value, dict):
                    for key, count in value.items():
                        vars(whole)[name][key] += count
                elif name not in ("utc", "snr_low", "snr_high"):
                    vars(whole)[name] += value
        return whole

    def count(self, *outcomes: str, method: str | None = None) -> int:
        return sum(
            count
            for (name, outcome), count in self.frames.items()
            if outcome in outcomes and method in (None, name)
        )

    def psr(self, method: str | None = None) -> float | None:
        aired = self.count("ack", "nack", "timeout", method=method)
        return ratio(self.count("ack", method=method), aired)

    @property
    def snr_db(self) -> float | None:
        return ratio(self.snr_sum, self.measured)

    @property
    def theta_min(self) -> float:
        return round(self.floor_sum / self.slots, 6)

    @property
    def methods(self) -> dict[str, int]:
        """Frames by method, the most used first."""
        frames = defaultdict[str, int](int)
        for (name, _), count in self.frames.items():
            frames[name] += count
        return dict(sorted(frames.items(), key=lambda pair: -pair[1]))

    def channel(self, hertz: float) -> dict[str, Any]:
        idle, busy, sent = (self.channels.get((hertz, use), 0) for use in ("idle", "busy", "sent"))
        return {
            "frequency_hz": hertz,
            "sensed": idle + busy,
            "read_busy": ratio(busy, idle + busy),
            "slots_used": sent,
        }
