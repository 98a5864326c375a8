"""Where each slot is spent, and when a node with nothing to send must speak all the same.

After a slot in which the two have heard each other, both go where the leader said. After any
other, busy or silent or lost, both go to the next of a round of meeting channels, so a lost frame
parts them for one slot at most. A follower that has lost the leader waits on one channel after
another, each for two rounds.
"""

import math
import random

_BEACON_S = 0.5  # between a linked leader's, and twice that for a node that is alone
_LOST_AFTER = 2.5  # beacons
_CALLS = 100  # unanswered control frames in a row, before a node falls back to beacons


class Rendezvous:
    def __init__(self, channels: int, slot_s: float, leads: bool, rng: random.Random) -> None:
        self.channels, self._leads, self._rng = channels, leads, rng
        self.channel = self.phase = 0
        self.agreed: int | None = None  # the next slot's channel
        self.was_agreed = False  # this slot's
        self._beacon_slots = max(math.ceil(_BEACON_S / slot_s), 3)
        self._since_proof = self._since_heard = self._since_spoken = math.inf  # in slots
        self._calls, self._is_answered, self._dwelt = _CALLS, False, 0

    @property
    def is_linked(self) -> bool:
        return self._since_proof < _LOST_AFTER * self._beacon_slots

    @property
    def must_speak(self) -> bool:
        if self._leads:
            calls = self._calls > 0 and not self._is_answered
        elif self._is_in_step:
            return self._since_heard == 0
        else:  # not in every slot, or it might always speak when the leader does
            calls = self._calls > 0 and self._rng.random() < 0.5
        return calls or self._since_spoken >= self._beacon_slots * (1 if self.is_linked else 2)

    def heard(self, is_fresh: bool) -> None:
        """An unproven frame shows that somebody wants to meet, and no more."""
        self._since_heard, self._calls, self._is_answered = 0, _CALLS, is_fresh
        if is_fresh:
            self._since_proof = 0

    def spoke(self) -> None:
        self._since_spoken, self._calls, self._is_answered = 0, self._calls - 1, False

    def advance(self, slots: int) -> None:
        self._since_proof += slots
        self._since_heard += slots
        self._since_spoken += slots
        self.phase = (self.phase + slots) % self.channels
        agreed = self.agreed if slots == 1 else None
        self.agreed, self.was_agreed = None, agreed is not None
        if self._leads or self._is_in_step:
            self.channel = self.phase if agreed is None else agreed
            self._dwelt = 0
        elif (dwelt := self._dwelt + slots) > 2 * self.channels:
            self.channel, self._dwelt = (self.channel + 1) % self.channels, 0
        else:
            self._dwelt = dwelt

    @property
    def _is_in_step(self) -> bool:
        return self._since_heard < _LOST_AFTER * self._beacon_slots
