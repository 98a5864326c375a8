"""Link adaptation for a program with its own modem and its own loop."""

import itertools
import pkgutil
from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
import numpy as np
from msgspec import structs

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.settings import LINK_POLICIES, LinkSettings, check_against
from cogradio.engine.vocabulary import OUTCOMES, FrameResult, Measurements, Method, Outcome


class Frame(NamedTuple):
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

    def __init__(self, methods: Sequence[Method], rng: np.random.Generator, **link: Any) -> None:
        """The keywords are those of a config's `link` section, with a built-in policy."""
        settings = _read(LinkSettings, link)
        if settings.policy not in LINK_POLICIES:
            hint = nearest(settings.policy, LINK_POLICIES)
            raise InputError(f"there is no policy {settings.policy!r}{hint}")
        policy = LINK_POLICIES[settings.policy]
        settings = structs.replace(settings, options=_read(policy.options, settings.options))
        check_against(settings, methods)
        kind = pkgutil.resolve_name(policy.implementation)
        self._adaptation = LinkAdaptation(kind, settings, methods, rng)
        self._methods, self._numbers = list(methods), itertools.count()

    def choose(self, time_s: float) -> Frame:
        number = next(self._numbers)
        (method,) = self._adaptation.decide(number, time_s, [0])
        return Frame(number, time_s, self._methods[method], self._adaptation.power_db)

    def learn(self, frame: Frame, outcome: Outcome, snr_db: float | None = None) -> None:
        if outcome not in OUTCOMES:
            raise InputError(f"an outcome is one of {', '.join(OUTCOMES)}, not {outcome!r}")
        number, method = frame.number, self._methods.index(frame.method)
        self._adaptation.learn(
            FrameResult(number, frame.time_s, number, 0, method, 0, outcome, Measurements(snr_db))
        )


def _read(kind: Any, given: dict[str, Any]) -> Any:
    for key in given.keys() - set(kind.__struct_fields__):
        raise InputError(f"there is no setting {key!r}{nearest(key, kind.__struct_fields__)}")
    try:
        return msgspec.convert(given, kind, dec_hook=lambda wanted, text: wanted(text))
    except msgspec.ValidationError as error:
        raise InputError(str(error)) from None
