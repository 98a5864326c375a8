"""Spectrum knowledge, a policy and a detector design, joined."""

import pkgutil

import numpy as np

from cogradio.engine.spectrum.knowledge import SpectrumKnowledge
from cogradio.engine.spectrum.policies import SpectrumPolicy
from cogradio.engine.spectrum.sensing import plan_sensing
from cogradio.engine.spectrum.settings import SPECTRUM_POLICIES, SpectrumSettings
from cogradio.engine.vocabulary import Capabilities, Report


class SpectrumAccess:
    def __init__(
        self, settings: SpectrumSettings, radio: Capabilities, rng: np.random.Generator
    ) -> None:
        channels = len(radio.channels_hz)
        self.knowledge = SpectrumKnowledge(channels)
        self.policy: SpectrumPolicy = pkgutil.resolve_name(
            SPECTRUM_POLICIES[settings.policy].implementation
        )(channels, settings.options, rng)
        self.sensing_samples, margin_db = plan_sensing(settings, radio.sensing_antennas)
        self.threshold_db = radio.noise_floor_db + margin_db
        self._per_slot = settings.channels_per_slot

    def decide(self, slot: int) -> list[int]:
        """The channels to sense, in the order in which to prefer them."""
        return self.policy.rank(slot, self.knowledge)[: self._per_slot]

    def learn(self, report: Report) -> None:
        for reading in report.readings:
            self.knowledge.record(report.slot, reading.channel, reading.idle)
