"""Spectrum knowledge, a policy and a detector design, joined."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from cogradio.engine.policies import PolicyError, blamed
from cogradio.engine.spectrum.knowledge import SpectrumKnowledge
from cogradio.engine.spectrum.policies import SpectrumPolicy
from cogradio.engine.spectrum.sensing import plan_sensing
from cogradio.engine.spectrum.settings import SpectrumSettings
from cogradio.engine.vocabulary import Capabilities, Report


class SpectrumAccess:
    def __init__(
        self,
        kind: type[SpectrumPolicy],
        settings: SpectrumSettings,
        radio: Capabilities,
        rng: np.random.Generator,
    ) -> None:
        channels = len(radio.channels_hz)
        self.knowledge = SpectrumKnowledge(channels)
        self._name, self._channels = settings.policy, list(range(channels))
        self.policy = blamed(self._name, kind, channels, settings.options, rng)
        self.sensing_samples, margin_db = plan_sensing(settings, radio.sensing_antennas)
        self.threshold_db = radio.noise_floor_db + margin_db
        self._per_slot = settings.channels_per_slot

    def decide(self, slot: int) -> list[int]:
        """The channels to sense, in the order in which to prefer them."""
        ranking = blamed(self._name, self.policy.rank, slot, self.knowledge)
        if not (
            isinstance(ranking, Sequence | np.ndarray)
            and all(isinstance(each, int | Integral) for each in ranking)
            and sorted(ranking) == self._channels
        ):
            raise PolicyError(
                f"policy {self._name} ranked {ranking!r}, not each of the channels"
                f" {self._channels} once"
            )
        return [int(channel) for channel in ranking[: self._per_slot]]

    def learn(self, report: Report) -> None:
        for reading in report.readings:
            self.knowledge.record(report.slot, reading.channel, reading.idle)
