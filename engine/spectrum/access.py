"""Spectrum knowledge, a policy and a detector, joined."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from numbers import Integral

import numpy as np

from cogradio.engine.policies import PolicyError, blamed
from cogradio.engine.spectrum.channel_lists import places_in
from cogradio.engine.spectrum.detection.design import AccessRule, DetectorDesign
from cogradio.engine.spectrum.detection.noise_floor import NoiseFloor
from cogradio.engine.spectrum.detection.silence import SilenceReporter
from cogradio.engine.spectrum.knowledge.blame import Blame
from cogradio.engine.spectrum.knowledge.occupancy import SpectrumKnowledge
from cogradio.engine.spectrum.policies.base import SpectrumPolicy
from cogradio.engine.spectrum.settings import SPECTRUM_POLICIES, SpectrumSettings
from cogradio.engine.vocabulary import Capabilities, FrameResult, Report

_ERROR_STEP_DB = 0.02  # between the noise floor's errors for which a rule is worked out
_LOSS_UNDER_A_PRIMARY = 0.5  # one that is weak enough to be missed lets many frames through


class SpectrumAccess:
    """Chooses the channels to sense and their thresholds, and learns from the readings."""

    def __init__(
        self,
        kind: type[SpectrumPolicy],
        settings: SpectrumSettings,
        radio: Capabilities,
        rng: np.random.Generator,
    ) -> None:
        self._settings = settings
        self._rng = rng
        self._rates = [m.rate for m in radio.methods]
        self._channels_hz = radio.channels_hz
        self._channels = list(range(len(radio.channels_hz)))
        self.knowledge = SpectrumKnowledge(len(self._channels))
        self.policy = blamed(settings.policy, kind, len(self._channels), settings.options, rng)
        self.design = design = DetectorDesign(settings, radio)
        self.floor = NoiseFloor(
            radio, design.terms, design.busy_db, settings.noise_spread_db, design.search_terms
        )
        self.notices: list[str] = []  # for the operator; the daemon logs and clears them
        unforeseen_db = max(self.floor.scale.most_error_db - settings.noise_uncertainty_db, 0)
        self._rules = [
            design.rule_for(settings.noise_uncertainty_db + step * _ERROR_STEP_DB)
            for step in range(math.ceil(unforeseen_db / _ERROR_STEP_DB) + 1)
        ]
        self._blame = Blame()
        self.silence = SilenceReporter(self.floor, radio)

    def decide(self, slot: int) -> list[int]:
        """The channels to sense, in the order in which to prefer them."""
        count = self._settings.channels_per_slot
        name = self._settings.policy
        if self.floor.unsurveyed:
            return list(islice(self.floor.unsurveyed, count))
        if name in SPECTRUM_POLICIES:
            return blamed(name, self.policy.leaders, slot, self.knowledge, count)
        ranking = blamed(name, self.policy.rank, slot, self.knowledge)
        if not _ranks_each_once(ranking, self._channels):
            raise PolicyError(
                f"policy {name} ranked {ranking!r}, not each of the channels {self._channels} once"
            )
        return [int(channel) for channel in ranking[:count]]

    @property
    def sensing_samples(self) -> int:
        """The length of reading that the present thresholds are for."""
        return self.design.samples if self.floor.is_found else self.design.search_samples

    def threshold_db(self, slot: int, channel: int) -> float:
        """The reading below which to send in this slot."""
        margin_db, access = self._rule(slot, channel)
        if access < 1 and self._rng.random() >= access:
            return -math.inf
        return self.floor.level_db(channel) + margin_db

    def learn(self, report: Report) -> list[FrameResult]:
        """Returns the results that the link should learn from now."""
        beliefs = {}
        for reading in report.readings:
            channel = reading.channel
            idle = self.floor.record(report.slot, channel, reading.energy_db)
            self.knowledge.record(report.slot, channel, idle)
            beliefs[channel] = self.knowledge.idle.item(channel)
            if notice := self.silence.review(reading):
                self.notices.append(notice)
        for result in report.results:
            self._take_in(result)
        return self._blame.vet(report, beliefs)

    def settle(self, results: Iterable[FrameResult]) -> list[FrameResult]:
        """The same when no more reports will come."""
        return self._blame.release(results)

    def retune(
        self, kind: type[SpectrumPolicy], settings: SpectrumSettings, radio: Capabilities
    ) -> Callable[[], None]:
        """Raises with nothing changed, or returns what applies the change between two slots.

        What is known of a channel stays with its frequency. A new list of channels must be applied
        with no grant in flight.
        """
        fresh = SpectrumAccess(kind, settings, radio, self._rng)

        def apply() -> None:
            formers = places_in(self._channels_hz, radio.channels_hz)
            fresh.knowledge = self.knowledge.renumbered(formers)
            fresh.floor.take_over(self.floor, formers)
            fresh._blame = self._blame
            vars(self).update(vars(fresh))

        return apply

    def memory(self) -> dict[str, np.ndarray]:
        """The noise floor is left out: it is found anew, since a stale one could be unsafe."""
        return self.knowledge.memory() | {"channels_hz": np.array(self._channels_hz)}

    def recall(self, arrays: Mapping[str, np.ndarray]) -> None:
        """Raises ValueError, and changes nothing, if the arrays are not a `memory`."""
        stored_hz = np.ravel(arrays.get("channels_hz", ())).tolist()
        stored = SpectrumKnowledge.recalled(arrays, len(stored_hz))
        self.knowledge = stored.renumbered(places_in(stored_hz, self._channels_hz))

    def _rule(self, slot: int, channel: int) -> AccessRule:
        if not self.floor.is_found:
            return self.design.search_rule
        unforeseen_db = self.floor.error_db(slot, channel) - self._settings.noise_uncertainty_db
        return self._rules[max(math.ceil(unforeseen_db / _ERROR_STEP_DB), 0)]

    def _take_in(self, result: FrameResult) -> None:
        if result.outcome == "fault":
            return
        passed = result.outcome == "ack"
        achieved = self._rates[result.method] * passed
        self.knowledge.record_return(result.slot, result.channel, achieved)
        if result.slot == self.knowledge.seen.item(result.channel):
            loss = min(max(self._blame.clear_loss_rate, 0.02), _LOSS_UNDER_A_PRIMARY)
            if_idle = abs(passed - loss)
            if_busy = abs(passed - _LOSS_UNDER_A_PRIMARY)
            self.knowledge.record(result.slot, result.channel, if_idle / (if_idle + if_busy))


def _ranks_each_once(ranking: object, channels: list[int]) -> bool:
    numbers = ranking.tolist() if isinstance(ranking, np.ndarray) else ranking
    return (
        isinstance(numbers, Sequence)
        and all(isinstance(number, Integral) for number in numbers)
        and sorted(numbers) == channels
    )
