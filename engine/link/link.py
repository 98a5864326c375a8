"""Link adaptation for a program with its own modem and its own loop."""

import itertools
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from msgspec import structs

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.constraints.rules import LOWEST_CHANNEL_HZ
from cogradio.engine.link.settings import LINK_POLICIES, LinkSettings, check_against
from cogradio.engine.units import mhz
from cogradio.engine.validation import as_written, build, read_quantity
from cogradio.engine.vocabulary import (
    OUTCOMES,
    Capabilities,
    FrameResult,
    Measurements,
    Method,
    Outcome,
)

log = logging.getLogger(__name__)


class Frame(NamedTuple):
    """How to send one frame. Hand it back to `Link.learn` with its outcome."""

    number: int
    time_s: float
    method: Method
    power_db: float  # 0, unless a rule or an objective lowers it


class Link:
    """Call `choose` before each frame, and `learn` whenever its feedback comes, in any order.

    >>> methods = [Method("bpsk", "single", rate=1, order=0), Method("qpsk", "single", 2, 1)]
    >>> link = Link(methods, np.random.default_rng(0), theta_min=0.9)
    >>> for n in range(200):
    ...     frame = link.choose(time_s=n / 1000)
    ...     link.learn(frame, "ack", snr_db=20)
    >>> frame.method.name
    'qpsk'
    """

    def __init__(
        self,
        methods: Sequence[Method],
        rng: np.random.Generator,
        *,
        frequency: float | str | None = None,
        **link: Any,
    ) -> None:
        """The other keywords are those of a config's `link` section, with a built-in policy.

        `frequency` is the link's channel. By default it is the one that the rules name.
        """
        settings = _read_settings(link)
        check_against(settings, methods)
        radio = Capabilities("", tuple(methods), (_channel_hz(frequency, settings),), 0.0)
        kind = LINK_POLICIES[settings.policy].load()
        self._adaptation = LinkAdaptation(kind, settings, methods, rng, radio)
        self._methods = list(methods)
        self._numbers = itertools.count()
        self._log_notices()

    def choose(self, time_s: float) -> Frame:
        number = next(self._numbers)
        (method,) = self._adaptation.decide(number, time_s, [0])
        self._log_notices()
        return Frame(number, time_s, self._methods[method], self._adaptation.power_db)

    def learn(self, frame: Frame, outcome: Outcome, snr_db: float | None = None) -> None:
        if outcome not in OUTCOMES:
            raise InputError(f"an outcome is one of {', '.join(OUTCOMES)}, not {outcome!r}")
        number = frame.number
        method = self._methods.index(frame.method)
        self._adaptation.learn(
            FrameResult(number, frame.time_s, number, 0, method, 0, outcome, Measurements(snr_db))
        )

    def _log_notices(self) -> None:
        while self._adaptation.notices:
            log.warning(self._adaptation.notices.pop(0))


def _read_settings(link: dict[str, Any]) -> LinkSettings:
    settings = build(LinkSettings, as_written(link), Path(), "link")
    policy = settings.policy.lower()
    if policy not in LINK_POLICIES:
        hint = nearest(policy, LINK_POLICIES)
        raise InputError(f"link.policy: there is no {settings.policy!r}{hint}")
    options = build(LINK_POLICIES[policy].options, settings.options, Path(), "link.options")
    return structs.replace(settings, policy=policy, options=options)


def _channel_hz(frequency: float | str | None, settings: LinkSettings) -> float:
    if frequency is not None:
        hertz = read_quantity("frequency", str(frequency), "Hz")
        if hertz < LOWEST_CHANNEL_HZ:
            raise InputError(f"frequency is in hertz: did you mean {hertz:g} MHz?")
        return hertz
    named_hz = sorted({rule.channel for rule in settings.rules if rule.channel is not None})
    if len(named_hz) > 1:
        raise InputError(
            f"link.rules names {' and '.join(map(mhz, named_hz))}; say which this link is on, as"
            f" in frequency={named_hz[0]:.10g}"
        )
    return named_hz[0] if named_hz else 0.0
