"""Where each slot is spent, and when a node with nothing to send must speak all the same.

After a slot in which the two have heard each other, both go where the leader said. After any
other, busy or silent or lost, both go to the next of a round of meeting channels, so a lost frame
parts them for one slot at most. A follower that has lost the leader waits on one channel after
another, each for two rounds, in case the leader has restarted. If it once knew the round, it spends
half of its slots there, in case the leader has not.
"""

import math
import random

_LOST_AFTER = 2.5  # beacons
_CALLS = 100  # unanswered control frames in a row, before a node falls back to beacons


class Rendezvous:
    """Picks each slot's channel and times beacons, so that two nodes find and keep each other."""

    def __init__(self, channels: int, beacon_slots: int, leads: bool, rng: random.Random) -> None:
        self.channels = channels
        self._beacon_slots = beacon_slots
        self._leads = leads
        self._rng = rng
        self.channel = self.phase = 0
        self.agreed: int | None = None  # the next slot's channel
        self.was_agreed = False  # this slot's
        self._since_proof = self._since_heard = self._since_spoken = math.inf  # in slots
        self._calls = _CALLS
        self._is_answered = False
        self._searched = 0

    @property
    def is_linked(self) -> bool:
        return self._since_proof < _LOST_AFTER * self._beacon_slots

    @property
    def must_speak(self) -> bool:
        if self._is_in_step and not self._leads:
            return self._since_heard == 0
        is_calling = self._calls > 0 and not self._is_answered
        is_due = is_calling or self._since_spoken >= self._beacon_slots
        # By chance, so that no rhythm can keep two nodes that are out of step apart for ever.
        return is_due and (self._is_in_step or self._rng.random() < 0.8)

    def heard(self, is_fresh: bool) -> None:
        """An unproven frame shows that somebody wants to meet, and no more."""
        self._since_heard = 0
        self._calls = _CALLS
        self._is_answered = is_fresh
        if is_fresh:
            self._since_proof = 0

    def spoke(self) -> None:
        self._since_spoken = 0
        self._calls = self._calls - 1
        self._is_answered = False

    def advance(self, slots: int) -> None:
        self._since_proof += slots
        self._since_heard += slots
        self._since_spoken += slots
        self.phase = (self.phase + slots) % self.channels
        agreed = self.agreed if slots == 1 else None
        self.agreed = None
        self.was_agreed = agreed is not None
        if self._leads or self._is_in_step:
            self.channel = self.phase if agreed is None else agreed
        elif self._since_heard < math.inf and self._rng.random() < 0.5:
            self.channel = self.phase
        else:
            self._searched += slots
            self.channel = self._searched // (2 * self.channels + 1) % self.channels

    @property
    def _is_in_step(self) -> bool:
        return self._since_heard < _LOST_AFTER * self._beacon_slots
