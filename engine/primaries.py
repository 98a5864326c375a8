"""Primary users that come and go as Gilbert-Elliott chains, one on each channel."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from cogradio.engine.spectrum.whittle_index import stationary
from cogradio.engine.units import Decibels, Probability
from cogradio.engine.vocabulary import Index


class PrimaryUser(Struct, frozen=True):
    """Describes a channel's incumbent by its Markov transition probabilities and its SNR."""

    p01: Probability = 0.2  # busy → idle, per slot
    p11: Probability = 0.8  # idle → idle
    snr_db: Decibels = 5.0  # its power over the noise, at every antenna
    slotted: bool = True  # if not, it comes and goes in mid-slot, after the channel was sensed
    first_slot: Index = 0
    last_slot: Annotated[int, Meta(ge=1)] | None = None


class Occupancy:
    """Simulates which channels are busy in each slot, with a two-state Markov chain for each."""

    def __init__(self, users: Sequence[PrimaryUser], rng: np.random.Generator) -> None:
        self._rng = rng
        self._p01, self._p11 = np.array([(user.p01, user.p11) for user in users]).T
        self.busy = rng.random(len(users)) >= [stationary(user.p01, user.p11) for user in users]

    def step(self) -> None:
        self.busy = self._rng.random(len(self.busy)) >= np.where(self.busy, self._p01, self._p11)
