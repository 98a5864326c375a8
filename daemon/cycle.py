"""The cognition cycle: observe, learn, decide. It has no socket, and no clock but the reports'."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from cogradio.daemon.config import Config
from cogradio.daemon.plugins import LINK, SPECTRUM
from cogradio.engine.errors import InputError
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.spectrum.access import SpectrumAccess
from cogradio.engine.vocabulary import Choice, Grant, Observer, Radio, Report

_GRANT_LIFE_S = 0.25  # beyond the slots that are queued ahead of it
_REALTIME_GRANTS = 2  # one on the air, and the next waiting


class Cycle:
    def __init__(
        self,
        config: Config,
        radio: Radio,
        seed: int,
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._notify = notify
        capabilities = radio.capabilities
        wanted = config.spectrum.channels if config.spectrum else (config.radio.frequency,)
        if wanted != capabilities.channels_hz:
            raise InputError(
                f"the radio's channels are {list(capabilities.channels_hz)} Hz, and this"
                f" config's {list(wanted)}"
            )
        link_rng, spectrum_rng = (np.random.default_rng([seed, 100 + n]) for n in range(2))
        self.link = LinkAdaptation(
            LINK.load(config.link.policy), config.link, capabilities.methods, link_rng
        )
        self.spectrum = (
            SpectrumAccess(
                SPECTRUM.load(config.spectrum.policy), config.spectrum, capabilities, spectrum_rng
            )
            if config.spectrum
            else None
        )
        self._radio = radio
        self._depth = config.daemon.grants_in_flight or (
            _REALTIME_GRANTS if capabilities.realtime else 1
        )
        self._now_s, self._slot_s = radio.start_s, capabilities.slot_s
        self._granted = self._reported = 0
        self._stopping = False

    def stop(self) -> None:
        """Grant nothing more; `run` returns when the slots under way have ended."""
        self._stopping = True

    def run(
        self, observers: Sequence[Observer], slots: float = math.inf, duration_s: float = math.inf
    ) -> None:
        """For so many more slots, or so much more radio time."""
        slots, end_s = self._granted + slots, self._now_s + duration_s
        self._grant_more(slots, end_s)
        while self._reported < self._granted:
            report = self._radio.next_report()
            self._learn(report)
            self._grant_more(slots, end_s)  # first, so that the radio works while the observers do
            for observer in observers:
                observer.on_report(report)
                for result in report.results:
                    observer.on_result(result)
        results = self._radio.settle()
        for result in self.spectrum.settle(results) if self.spectrum else results:
            self.link.learn(result)
        for result in results:
            for observer in observers:
                observer.on_result(result)

    def _learn(self, report: Report) -> None:
        self._reported += 1
        self._now_s = report.time_s + report.duration_s
        self._slot_s = report.duration_s
        self._stopping |= report.last
        open_loop = self._radio.capabilities.open_loop
        self.link.note_use(report.slot, None if open_loop else report.used)
        for result in self.spectrum.learn(report) if self.spectrum else report.results:
            self.link.learn(result)
        for notices in (
            list(report.notices),
            self.link.policy.notices,
            self.spectrum and self.spectrum.notices,
        ):
            while notices:
                self._notify(f"at {report.time_s:.2f} s: {notices.pop(0)}")

    def _grant_more(self, slots: float, end_s: float) -> None:
        # Until a slot's length is known, no expiry can be set for a grant that waits behind it.
        depth = self._depth if self._slot_s else 1
        while not self._stopping and self._granted < min(slots, self._reported + depth):
            starts_s = self._now_s + (self._granted - self._reported) * self._slot_s
            if starts_s >= end_s:
                return
            self._radio.submit(self._decide(self._granted, starts_s))
            self._granted += 1

    def _decide(self, slot: int, starts_s: float) -> Grant:
        expires_s = starts_s + _GRANT_LIFE_S + self._radio.capabilities.slot_s
        if self.spectrum is None:
            return Grant(slot, expires_s, (Choice(0, *self.link.decide(slot, starts_s, [0])),))
        channels = self.spectrum.decide(slot)
        choices = tuple(
            Choice(channel, method, self.spectrum.threshold_db(slot, channel))
            for channel, method in zip(
                channels, self.link.decide(slot, starts_s, channels), strict=True
            )
        )
        radio = self._radio.capabilities
        elsewhere = range(len(radio.channels_hz) if radio.has_peer else 0)
        thresholds_db = tuple(self.spectrum.threshold_db(slot, channel) for channel in elsewhere)
        return Grant(
            slot, expires_s, choices, self.spectrum.design.samples, thresholds_db=thresholds_db
        )
