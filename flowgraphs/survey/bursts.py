"""From pulses to bursts: what one transmitter sent in one go."""

from array import array
from dataclasses import dataclass

import numpy as np

_FADE_CYCLES, _LONGEST_FADE_S = 20, 2e-3  # a signal B Hz wide can fade for a few times 1/B
_KEYED_WIDTH_HZ, _KEYED_PULSE_S, _KEYED_GAP_S = 60e3, 3e-3, 10e-3  # on-off keying
_SHIFT_HZ, _TONE_S = 250e3, 10e-3  # frequency-shift keying


@dataclass(slots=True)
class Signal:
    start: float
    end: float
    frequency: float
    low: float
    high: float
    power: float
    airtime: float = 0
    last_pulse: float = 0  # its length

    def __post_init__(self) -> None:
        self.airtime = self.last_pulse = self.end - self.start

    def take(self, other: "Signal", at_once: bool) -> None:
        mine, theirs = self.power * self.airtime, other.power * other.airtime
        self.frequency += (other.frequency - self.frequency) * theirs / (mine + theirs)
        if theirs > 10 * mine:
            self.low, self.high = other.low, other.high
        elif other.power > self.power / 4 and theirs > mine / 100:
            self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        if at_once:
            self.airtime = max(self.airtime, other.airtime)
        elif other.end > self.end:
            self.airtime += min(other.airtime, other.end - self.end)
            self.last_pulse = other.last_pulse
        self.start, self.end = min(self.start, other.start), max(self.end, other.end)
        self.power = (mine + theirs) / self.airtime


class BurstJoiner:
    """Takes pulses in order of their start, and keeps only the latest bursts as objects."""

    def __init__(self, row_s: float, shortest_s: float, gap_s: float | None) -> None:
        """`row_s` is the spectrogram's step; `gap_s` replaces the rules for pauses."""
        self._row_s, self._shortest_s, self._gap_s = row_s, shortest_s, gap_s
        self._open: list[Signal] = []
        self._closed = array("d")

    def __len__(self) -> int:
        return len(self._closed) // 6

    def add(self, pulse: Signal) -> None:
        self._close(pulse.start - max(self._gap_s or 0, _KEYED_GAP_S) - 2 * self._row_s)
        for burst in reversed(self._open):
            if self._continues(burst, pulse):
                burst.take(pulse, at_once=False)
                return
        self._open.append(pulse)

    def table(self) -> np.ndarray:
        self._close(np.inf)
        return np.frombuffer(self._closed).reshape(-1, 6)

    def _continues(self, burst: Signal, pulse: Signal) -> bool:
        gap, width = pulse.start - burst.end, max(burst.high - burst.low, pulse.high - pulse.low)
        if gap > _LONGEST_FADE_S and width > _KEYED_WIDTH_HZ and self._gap_s is None:
            return False
        shorter, contrast = min(burst.last_pulse, pulse.last_pulse), pulse.power / burst.power
        apart = abs(pulse.frequency - burst.frequency)
        if max(burst.low, pulse.low) > min(burst.high, pulse.high):
            hands_over = abs(gap) <= 2 * self._row_s and shorter < _TONE_S
            return hands_over and apart < _SHIFT_HZ and 0.25 < contrast < 4
        if self._gap_s is not None:
            return gap <= self._gap_s
        if width <= _KEYED_WIDTH_HZ and shorter < _KEYED_PULSE_S and 0.1 < contrast < 10:
            return gap <= _KEYED_GAP_S
        return gap <= min(_FADE_CYCLES / width, _LONGEST_FADE_S)

    def _close(self, before: float) -> None:
        for burst in sorted((b for b in self._open if b.end < before), key=lambda b: b.power):
            self._open = [other for other in self._open if other is not burst]
            for other in self._open:
                if other.start < burst.end and burst.start < other.end and self._one(burst, other):
                    other.take(burst, at_once=True)
                    break
            else:
                if burst.end - burst.start >= self._shortest_s:
                    self._closed.extend(
                        (
                            burst.start,
                            burst.end,
                            burst.frequency,
                            burst.low,
                            burst.high,
                            burst.power,
                        )
                    )

    def _one(self, first: Signal, second: Signal) -> bool:
        """Whether one is the other's second tone, or its image, harmonic or splatter."""
        weak, strong = (first, second) if first.power < second.power else (second, first)
        length, contrast = strong.end - strong.start, strong.power / weak.power
        slack = 2 * self._row_s + min(0.1 * length, _LONGEST_FADE_S)
        late, early = weak.start - strong.start, strong.end - weak.end
        if min(late, early) < -slack:
            return False
        apart = max(weak.low - strong.high, strong.low - weak.high)
        if max(late, early) <= slack and apart < _SHIFT_HZ:
            return True
        if contrast > 6 and late + early < 0.1 * length + slack:
            return True
        brief = weak.airtime < 8 * self._row_s
        return apart <= 0 or (contrast > 30 and (brief or apart < strong.high - strong.low))
