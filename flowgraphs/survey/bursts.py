"""From pulses to bursts: what one transmitter sent in one go."""

from array import array
from bisect import bisect
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

_FADE_CYCLES, _LONGEST_FADE_S = 20, 2e-3  # a signal B Hz wide can fade for a few times 1/B
_KEYED_WIDTH_HZ, _KEYED_PULSE_S, _KEYED_GAP_S = 250e3, 4e-3, 10e-3  # on-off keying
_BY_PRODUCT = 300  # what is this much weaker, and touches a burst, comes from it
SHIFT_HZ, TONE_S = 250e3, 10e-3  # frequency-shift keying
_COLUMNS = attrgetter("start", "end", "frequency", "low", "high", "power")
_POWER = attrgetter("power")


@dataclass(slots=True, eq=False)
class Signal:
    """Accumulates the pulses of one transmission into a burst's times, band and power."""

    start: float
    end: float
    frequency: float
    low: float
    high: float
    power: float
    tonal: bool
    airtime: float = 0
    pulses: int = 1
    last_pulse: float = 0  # its length

    def __post_init__(self) -> None:
        self.airtime = self.last_pulse = self.end - self.start

    @property
    def width(self) -> float:
        return self.high - self.low

    def extend(self, pulse: "Signal") -> None:
        airtime = self.airtime + min(pulse.airtime, max(pulse.end - self.end, 0))
        self._blend(pulse, airtime)
        paused = pulse.start > self.end
        self.pulses += paused
        self.last_pulse = pulse.airtime + (0 if paused else self.last_pulse)
        self.end = max(self.end, pulse.end)

    def absorb(self, other: "Signal") -> None:
        """Take in something that was sent at the same time. A far weaker part moves no edge."""
        parts = [each for each in (self, other) if 4 * each.power > max(self.power, other.power)]
        self._blend(other, max(part.airtime for part in parts))
        self.start, self.end = min(part.start for part in parts), max(part.end for part in parts)

    def _blend(self, other: "Signal", airtime: float) -> None:
        mine = self.power * self.airtime
        theirs = other.power * other.airtime
        share = theirs / (mine + theirs)
        if 0.25 < other.power / self.power < 4 and (self.tonal or not self.meets(other)):
            self.low, self.high = min(self.low, other.low), max(self.high, other.high)
        elif share > 0.1:
            self.low += (other.low - self.low) * share
            self.high += (other.high - self.high) * share
        self.tonal = other.tonal if share > 0.5 else self.tonal
        self.frequency += (other.frequency - self.frequency) * share
        self.power = (mine + theirs) / airtime
        self.airtime = airtime

    def meets(self, other: "Signal") -> bool:
        return self.low <= other.high and other.low <= self.high


class BurstJoiner:
    """Takes pulses in order of their start, and keeps only the latest bursts as objects."""

    def __init__(self, row_s: float, shortest_s: float, gap_s: float | None) -> None:
        """`row_s` is the spectrogram's step; `gap_s` replaces the rules for pauses."""
        self._row_s = row_s
        self._shortest_s = shortest_s
        self._gap_s = gap_s
        self._longest_gap_s = max(gap_s or 0, _KEYED_GAP_S) + 2 * row_s
        self._open: list[Signal] = []
        self._closed = array("d")

    def __len__(self) -> int:
        return len(self._closed) // 6

    def add(self, pulses: list[Signal], start: float, end: float) -> None:
        """The pulses of the chunk from `start` to `end`, whose edges cut some of them short."""
        for pulse in self._without_parts(pulses, start, end):
            self._close(pulse.start - self._longest_gap_s)
            # No other rule reaches as far as those for tones, or as a gap that is given.
            recent = -np.inf if self._gap_s else pulse.start - pulse.airtime - 2 * self._row_s
            joined = [
                burst
                for burst in self._open
                if (burst.tonal or burst.end + burst.last_pulse >= recent)
                and self._continues(burst, pulse)
            ]
            if not joined:
                self._open.append(pulse)
                continue
            burst = max(joined, key=lambda burst: burst.power * burst.airtime)
            burst.extend(pulse)
            for other in joined:
                if other is not burst and pulse.power > burst.power / 4:
                    burst.absorb(other)
                    self._open.remove(other)

    def table(self) -> np.ndarray:
        self._close(np.inf)
        return np.frombuffer(self._closed).reshape(-1, 6)

    def _without_parts(self, pulses: list[Signal], start: float, end: float) -> list[Signal]:
        """A short pulse can show in several places: as harmonics, or as patches of a wide band."""
        pulses = sorted(pulses, key=attrgetter("start", "frequency"))
        slack = 1.5 * self._row_s
        starts = [pulse.start for pulse in pulses]
        parts = set()
        for whole in sorted(pulses, key=_POWER, reverse=True):
            short = whole.airtime < _KEYED_PULSE_S and start < whole.start and whole.end < end
            if whole in parts or not short:
                continue
            first = bisect(starts, whole.start - slack)
            stop = bisect(starts, whole.end + slack)
            for part in pulses[first:stop]:
                if part is whole or part in parts or part.end > whole.end + slack:
                    continue
                shared = min(part.end, whole.end) - max(part.start, whole.start)
                if shared > 0 and part.power <= whole.power / (1 if whole.meets(part) else 3):
                    whole.absorb(part)
                    parts.add(part)
        return [pulse for pulse in pulses if pulse not in parts]

    def _continues(self, burst: Signal, pulse: Signal) -> bool:
        gap = pulse.start - burst.end
        contrast = pulse.power / burst.power
        most = _BY_PRODUCT if gap > -2 * self._row_s else 10
        if not 1 / most < contrast < most:
            return False
        usual = min(burst.airtime / burst.pulses, burst.last_pulse)
        shorter, longer = sorted((usual, pulse.airtime))
        tones = burst.tonal and pulse.tonal
        if not burst.meets(pulse):
            apart = abs(pulse.frequency - burst.frequency)
            if apart > SHIFT_HZ or not 0.25 < contrast < 4:
                return False
            late = (pulse.start - burst.start) / self._row_s
            overlap = -gap / self._row_s
            if tones and (late <= 8 or (-2 <= overlap <= 4 and shorter < TONE_S)):
                return True  # they start together, or one hands over to the other
            twins = late <= 2 and abs(pulse.end - burst.end) <= 2 * self._row_s
            return twins and apart > 2.5 * pulse.width
        if self._gap_s is not None:
            return gap <= self._gap_s
        width = max(burst.width, pulse.width)
        keyed = burst.tonal and (pulse.tonal or burst.pulses > 3) and width < _KEYED_WIDTH_HZ
        if keyed and shorter < _KEYED_PULSE_S and 0.03 < contrast < 30:
            return gap <= min(_KEYED_GAP_S, 20 * max(shorter, self._row_s) + longer)
        fade = _FADE_CYCLES / (pulse.width if tones else width)
        return gap <= min(fade, _LONGEST_FADE_S, longer + 2 * self._row_s)

    def _close(self, before: float) -> None:
        ended = [burst for burst in self._open if burst.end < before]
        for burst in sorted(ended, key=_POWER):
            self._open.remove(burst)
            earliest = burst.start - self._row_s
            latest = burst.end + self._row_s
            for other in self._open:
                if other.start <= latest and earliest <= other.end and self._one(burst, other):
                    other.absorb(burst)
                    break
            else:
                if burst.end - burst.start >= self._shortest_s:
                    self._closed.extend(_COLUMNS(burst))

    def _one(self, first: Signal, second: Signal) -> bool:
        """Of two that touch in time: is one the other's second tone, image or splatter?"""
        weak, strong = (first, second) if first.power < second.power else (second, first)
        length = strong.end - strong.start
        contrast = strong.power / weak.power
        slack = 2 * self._row_s + min(0.1 * length, _LONGEST_FADE_S)
        late = weak.start - strong.start
        early = strong.end - weak.end
        apart = max(weak.low - strong.high, strong.low - weak.high)
        # One tone may lead in or trail off alone.
        leeway = slack + length * (0.3 if weak.tonal and strong.tonal else 0.05)
        nearer, further = sorted((abs(late), abs(early)))
        beside = max(SHIFT_HZ, strong.width / 2)  # or the halves of OFDM, about its empty middle
        if nearer <= slack and further <= leeway and apart < beside:
            return True
        if min(late, early) < -slack:
            return contrast > _BY_PRODUCT and weak.airtime < length + 2 * slack
        if max(late, early) > length:
            return contrast > 30
        if late + early < 0.1 * length + slack and contrast > 6:
            return True
        # The longer it lasts and the further off it lies, the likelier it is another transmitter.
        rows = weak.airtime / self._row_s
        enough = 10 if rows < 8 else 30 if rows < 64 or apart < 2 * strong.width else 100
        return apart <= 0 or contrast > enough
