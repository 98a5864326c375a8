"""Primary users that come and go as Gilbert-Elliott chains, one on each channel."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct

from cogradio.engine.spectrum.whittle_index import stationary
from cogradio.engine.units import Decibels, Probability


class PrimaryUser(Struct, frozen=True):
    p01: Probability = 0.2  # busy → idle, per slot
    p11: Probability = 0.8  # idle → idle
    snr_db: Decibels = 5.0  # its power over the noise, at every antenna


class Occupancy:
    def __init__(self, users: Sequence[PrimaryUser], rng: np.random.Generator) -> None:
        self._users, self._rng = users, rng
        self.busy = tuple(rng.random() >= stationary(user.p01, user.p11) for user in users)

    def step(self) -> None:
        self.busy = tuple(
            self._rng.random() >= (user.p01 if busy else user.p11)
            for user, busy in zip(self._users, self.busy, strict=True)
        )
