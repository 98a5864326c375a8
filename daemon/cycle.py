"""The cognition cycle: observe, learn, decide. It has no socket, and no clock but the reports'."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from msgspec import structs

from cogradio.daemon import worker
from cogradio.daemon.config.plan import Config
from cogradio.daemon.config.plugins import LINK, SPECTRUM
from cogradio.daemon.warm_up import warm_up_spectrum
from cogradio.engine.errors import InputError
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.policies import PolicyError, Result
from cogradio.engine.spectrum.access import SpectrumAccess
from cogradio.engine.spectrum.channel_lists import places_in
from cogradio.engine.units import mhz
from cogradio.engine.vocabulary import Choice, FrameResult, Grant, Observer, Radio, Report

_GRANT_LIFE_S = 0.25  # beyond the slots that are queued ahead of it
_FIRST_GRANTS_S = 5.0
_REALTIME_GRANTS = 2  # one on the air, and the next waiting
_UNSETTLED_SLOTS = 2048  # more than any radio keeps a frame's outcome waiting


class Cycle:
    """Grants a radio its slots, and teaches the link and the spectrum what the radio reports."""

    def __init__(
        self,
        config: Config,
        radio: Radio,
        seed: int,
        notify: Callable[[str], None] = lambda _: None,
    ) -> None:
        self._config = config
        self._notify = notify
        # Given a failed policy's section, it raises or applies a `retune` to another policy.
        self.recover: Callable[[str, PolicyError], None] = _give_up
        capabilities = radio.capabilities
        wanted = self._channels_hz = _channels_hz(config)
        if wanted != capabilities.channels_hz:
            theirs, ours = (
                ", ".join(map(mhz, each)) for each in (capabilities.channels_hz, wanted)
            )
            raise InputError(f"the radio's channels are {theirs}, and this config's {ours}")
        link_rng, self._spectrum_rng = (np.random.default_rng([seed, 100 + n]) for n in range(2))
        self.link = LinkAdaptation(
            LINK.load(config.link.policy),
            config.link,
            capabilities.methods,
            link_rng,
            capabilities,
            worker.submit if capabilities.realtime else None,
        )
        self._radio = radio
        self.spectrum: SpectrumAccess | None = None
        self._retune_spectrum(config, is_running=False)()
        usual_depth = _REALTIME_GRANTS if capabilities.realtime else 1
        self._depth = config.daemon.grants_in_flight or usual_depth
        self._now_s = radio.start_s
        self._slot_s = capabilities.slot_s
        self._granted = self._reported = 0
        self._stopping = self._pausing = self._muted = False
        self._silent_until: float = 0  # the first slot that is not muted

    @property
    def now_s(self) -> float:
        return self._now_s

    @property
    def next_slot(self) -> int:
        """The first that is yet to be decided."""
        return self._granted

    def stop(self) -> None:
        """Grant nothing more; `run` returns when the slots under way have ended."""
        self._stopping = True

    def pause(self) -> None:
        """The same, for the present `run` alone."""
        self._pausing = True

    def mute(self, is_muted: bool) -> None:
        """A muted cycle keeps turning, on grants that allow nothing."""
        self._muted = is_muted
        self._silent_until = math.inf if is_muted else min(self._silent_until, self._granted)

    def retune(self, config: Config) -> Callable[[], None]:
        """Check and prepare another `link` and `spectrum`. Changes nothing; any thread may call it.

        What it returns applies them. Other channels need a pause, and a radio that has taken them.
        """
        old_hz, new_hz = self._channels_hz, _channels_hz(config)
        switch_link = self.link.retune(LINK.load(config.link.policy), config.link)
        is_same = config.spectrum == self._config.spectrum  # then its policy's own state lives on
        switch_spectrum = None if is_same else self._retune_spectrum(config)

        def apply() -> None:
            self._config = config
            switch_link()
            if switch_spectrum:
                switch_spectrum()
            if new_hz != old_hz:
                # A node with a peer has run on meanwhile.
                self._channels_hz, self._now_s = new_hz, max(self._now_s, self._radio.start_s)
                self.link.renumber(places_in(old_hz, new_hz), new_hz)

        return apply

    def rejoin(self, radio: Radio) -> None:
        """Go on with a like radio, after one that failed in mid-run. Its open slots are lost."""
        for slot in range(max(self._reported - _UNSETTLED_SLOTS, 0), self._granted):
            self.link.note_use(slot, None)
        self.link.renumber([None] * len(self._channels_hz), self._channels_hz)  # SNRs are stale
        self._radio = radio
        self._now_s = radio.start_s
        self._reported = self._granted

    def run(
        self, observers: Sequence[Observer], slots: float = math.inf, duration_s: float = math.inf
    ) -> bool:
        """For so many more slots, or so much more radio time. True if a pause ended it."""
        slots = self._granted + slots
        end_s = self._now_s + duration_s
        self._grant_more(slots, end_s)
        while self._reported < self._granted:
            report = self._radio.next_report()
            if report.slot < self._silent_until and report.used is None:
                report = structs.replace(report, readings=())  # nothing could read idle
            if power_db := self.link.power_in(report.slot):
                report = structs.replace(report, power_db=power_db)
            self._learn(report)
            self._grant_more(slots, end_s)  # first, so that the radio works while the observers do
            for observer in observers:
                observer.on_report(report)
                for result in report.results:
                    observer.on_result(result)
        results = self._radio.settle()
        self._teach_link(self.spectrum.settle(results) if self.spectrum else results)
        for result in results:
            for observer in observers:
                observer.on_result(result)
        was_paused = self._pausing
        self._pausing = False
        return was_paused

    def _retune_spectrum(self, config: Config, is_running: bool = True) -> Callable[[], None]:
        settings = config.spectrum
        fresh = None
        if settings is not None:
            radio = structs.replace(self._radio.capabilities, channels_hz=settings.channels)
            kind = SPECTRUM.load(settings.policy)
            if is_running:
                warm_up_spectrum(settings, radio)
            if self.spectrum is not None:
                return self.spectrum.retune(kind, settings, radio)
            fresh = SpectrumAccess(kind, settings, radio, self._spectrum_rng)
        return lambda: setattr(self, "spectrum", fresh)

    def _learn(self, report: Report) -> None:
        self._reported += 1
        self._now_s = report.time_s + report.duration_s
        self._slot_s = report.duration_s
        self._stopping |= report.last
        open_loop = self._radio.capabilities.open_loop
        self.link.note_use(report.slot, None if open_loop else report.used)
        self._teach_link(self.spectrum.learn(report) if self.spectrum else report.results)
        of_spectrum = self.spectrum.notices if self.spectrum else []
        for notices in (list(report.notices), self.link.notices, of_spectrum):
            while notices:
                self._notify(f"at {report.time_s:.2f} s: {notices.pop(0)}")

    def _teach_link(self, results: Sequence[FrameResult]) -> None:
        for result in results:
            try:
                self.link.learn(result)
            except PolicyError as error:
                self.recover("link", error)

    def _retrying(self, section: str, call: Callable[..., Result], *arguments: Any) -> Result:
        while True:
            try:
                return call(*arguments)
            except PolicyError as error:
                self.recover(section, error)

    def _grant_more(self, slots: float, end_s: float) -> None:
        # Until a slot's length is known, no expiry can be set for a grant that waits behind it.
        depth = self._depth if self._slot_s else 1
        while self._granted < min(slots, self._reported + depth):
            starts_s = self._now_s + (self._granted - self._reported) * self._slot_s
            if starts_s >= end_s or self._stopping or self._pausing:
                return
            self._radio.submit(self._decide(self._granted, starts_s))
            self._granted += 1

    def _decide(self, slot: int, starts_s: float) -> Grant:
        expires_s = starts_s + _GRANT_LIFE_S + self._radio.capabilities.slot_s
        if not self._reported:  # a radio with a peer has run on since it told its time
            expires_s += _FIRST_GRANTS_S
        if self._muted:
            return Grant.silent(slot, expires_s)
        if self.spectrum is None:
            choice = Choice(0, *self._retrying("link", self.link.decide, slot, starts_s, [0]))
            return Grant(slot, expires_s, (choice,), power_db=self.link.power_db)
        channels = self._retrying("spectrum", self.spectrum.decide, slot)
        methods = self._retrying("link", self.link.decide, slot, starts_s, channels)
        choices = tuple(
            Choice(channel, method, self.spectrum.threshold_db(slot, channel))
            for channel, method in zip(channels, methods, strict=True)
        )
        radio = self._radio.capabilities
        elsewhere = range(len(radio.channels_hz) if radio.has_peer else 0)
        thresholds_db = tuple(self.spectrum.threshold_db(slot, channel) for channel in elsewhere)
        samples = self.spectrum.sensing_samples
        power_db = self.link.power_db
        return Grant(slot, expires_s, choices, samples, power_db, thresholds_db)


def _give_up(_section: str, error: PolicyError) -> None:
    raise error


def _channels_hz(config: Config) -> tuple[float, ...]:
    return config.spectrum.channels if config.spectrum else (config.radio.frequency,)
