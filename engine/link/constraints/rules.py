"""What an operator allows: pinned and banned methods, and rules. They bind every policy."""

import fnmatch
import itertools
import math
from collections.abc import Sequence
from functools import reduce
from typing import Annotated, NamedTuple

import numpy as np
from msgspec import Meta, Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.units import Decibels, Hertz, mhz
from cogradio.engine.vocabulary import Method

Names = tuple[str, ...] | str  # of methods, MCS or modes, or patterns such as *-256qam-*
Power = Annotated[float, Meta(ge=-100, le=0, extra={"unit": "dB"})]  # relative to full power
MOST_RULES = 64
LOWEST_CHANNEL_HZ = 1e4  # a rule on a lower one has lost its unit, and would never apply


class Rule(Struct, frozen=True):
    """Restricts methods or caps transmit power, optionally on one channel or SNR range."""

    name: str | None = None
    # When it applies: wherever all that are given hold.
    channel: Hertz | None = None
    snr_below_db: Decibels | None = None
    snr_from_db: Decibels | None = None
    # What it demands.
    ban: Names = ()
    only: Names = ()
    max_power_db: Power | None = None

    def __post_init__(self) -> None:
        if not (self.ban or self.only or self.max_power_db is not None):
            raise ValueError("a rule needs 'ban', 'only' or 'max_power_db'")
        if self.channel is not None and 0 < self.channel < LOWEST_CHANNEL_HZ:
            raise ValueError(f"channel is in hertz: did you mean {self.channel:g} MHz?")
        if self.snr_range[0] >= self.snr_range[1]:
            raise ValueError("snr_from_db must be under snr_below_db, or the rule never applies")

    @property
    def snr_range(self) -> tuple[float, float]:
        return (
            -math.inf if self.snr_from_db is None else self.snr_from_db,
            math.inf if self.snr_below_db is None else self.snr_below_db,
        )


class Permit(NamedTuple):
    """Lists the methods and the highest power that the rules allow at a channel and SNR."""

    allowed: np.ndarray  # by method
    most_power_db: float
    rules: tuple[str, ...]  # the names of those that apply

    def joined(self, other: "Permit") -> "Permit":
        """For a frame that may go on either channel."""
        both = self.allowed & other.allowed
        names = tuple(dict.fromkeys(self.rules + other.rules))
        both.flags.writeable = False
        power_db = min(self.most_power_db, other.most_power_db)
        return Permit(both, power_db, names)


class _Clause(NamedTuple):
    name: str
    allowed: np.ndarray
    most_power_db: float = 0.0
    channel_hz: float | None = None
    snr_range: tuple[float, float] = (-math.inf, math.inf)


class Rulebook:
    """Raises `InputError` if there is any channel and SNR at which nothing would be left."""

    def __init__(
        self, methods: Sequence[Method], pinned: Names, banned: Names, rules: Sequence[Rule]
    ) -> None:
        self._methods = methods
        self._everything = np.ones(len(methods), bool)
        self._clauses = []
        if pinned:
            self._clauses.append(_Clause("link.pinned", self._named(pinned, "link.pinned")))
        if banned:
            self._clauses.append(_Clause("link.banned", ~self._named(banned, "link.banned")))
        for number, rule in enumerate(rules):
            key = f"link.rules[{number}]"
            allowed = ~self._named(rule.ban, f"{key}.ban")
            if rule.only:
                allowed &= self._named(rule.only, f"{key}.only")
            limits = rule.max_power_db or 0.0, rule.channel, rule.snr_range
            self._clauses.append(_Clause(rule.name or key, allowed, *limits))
        self.channels_hz = {rule.channel for rule in rules if rule.channel is not None}
        edges = {-math.inf, *(edge for rule in rules for edge in rule.snr_range)} - {math.inf}
        self._edges_db = sorted(edges)
        # Channels that no rule names go by None.
        self._permits = {
            case: self._work_out(*case)
            for case in itertools.product([None, *sorted(self.channels_hz)], self._edges_db)
        }
        self.constant = self._permits[None, -math.inf] if len(self._permits) == 1 else None
        self.ever = np.any([permit.allowed for permit in self._permits.values()], axis=0)

    def permit(self, channel_hz: float | None, snr_db: float | None) -> Permit:
        """An SNR that is not known counts as the lowest."""
        edge_db = -math.inf if snr_db is None else max(e for e in self._edges_db if e <= snr_db)
        return self._permits[channel_hz if channel_hz in self.channels_hz else None, edge_db]

    def check_everywhere(self, channels_hz: Sequence[float]) -> None:
        """For a node whose peer can take it to any channel, after its method has been chosen."""
        for edge_db in self._edges_db:
            permit = reduce(Permit.joined, (self.permit(each, edge_db) for each in channels_hz))
            if not permit.allowed.any():
                raise InputError(
                    f"{' with '.join(permit.rules)} leaves no method that suits every channel, as a"
                    " node with a peer needs"
                )

    def stand_in(self, method: int, allowed: np.ndarray) -> int:
        """For a forbidden method: the nearest sturdier one, of its own mode if there is one."""
        wanted = self._methods[method]

        def distance(number: int) -> tuple[bool, bool, int, float]:
            other = self._methods[number]
            gap = other.order - wanted.order
            return gap > 0, other.mode != wanted.mode, abs(gap), other.rate

        return min(np.flatnonzero(allowed).tolist(), key=distance)

    def _work_out(self, channel_hz: float | None, snr_db: float) -> Permit:
        clauses = [
            clause
            for clause in self._clauses
            if clause.channel_hz in (None, channel_hz)
            and clause.snr_range[0] <= snr_db < clause.snr_range[1]
        ]
        allowed = np.all([self._everything, *(clause.allowed for clause in clauses)], axis=0)
        if not allowed.any():
            culprits = " with ".join(each.name for each in clauses if not each.allowed.all())
            where = "" if channel_hz is None else f" on {mhz(channel_hz)}"
            if snr_db > -math.inf:
                where += f" at {snr_db:g} dB"
            elif len(self._edges_db) > 1:
                where += f" below {self._edges_db[1]:g} dB"
            raise InputError(f"{culprits} leaves no method to choose{where}")
        allowed.flags.writeable = False
        most_power_db = min((clause.most_power_db for clause in clauses), default=0.0)
        return Permit(allowed, most_power_db, tuple(clause.name for clause in clauses))

    def _named(self, names: Names, key: str) -> np.ndarray:
        chosen = ~self._everything
        for name in [names] if isinstance(names, str) else names:
            pattern = name.strip().lower()
            matches = [bool(fnmatch.filter(_aliases(each), pattern)) for each in self._methods]
            if not any(matches):
                known = dict.fromkeys(alias for each in self._methods for alias in _aliases(each))
                raise InputError(f"{key}: this radio has no {name!r}{nearest(name, known)}")
            chosen |= matches
        return chosen


def _aliases(method: Method) -> tuple[str, ...]:
    """Its name, mode, MCS and modulation."""
    name = method.name.lower()
    mode = method.mode.lower()
    mcs = name.removeprefix(f"{mode}-")
    return name, mode, mcs, mcs.partition("-")[0]
