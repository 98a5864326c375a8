"""Demands on a run's figures, such as `psr>=0.9`, for users' CI."""

import operator
import re
from typing import Any, NamedTuple

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.vocabulary import OUTCOMES

_COMPARISONS = {
    ">=": operator.ge,
    "<=": operator.le,
    "==": operator.eq,
    ">": operator.gt,
    "<": operator.lt,
}
_FORM = re.compile(
    r"\s*([\w.]+)\s*(>=|<=|==|>|<)\s*([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)\s*"
)
_FIGURES = (
    "slots", "frames", "psr", "spectral_efficiency", "goodput_bps", "slots_per_second",
    "radio_time_s", "linked", "mean_power_db", "fraction_of_oracle", "collision_rate",
    "mid_slot_collision_rate", "idle_slots_used", "idle_per_sensed",
    *(f"outcomes.{outcome}" for outcome in OUTCOMES),
)  # fmt: skip


class Requirement(NamedTuple):
    """Sets a bound that one of a run's figures must meet, such as `psr>=0.9`."""

    figure: str
    comparison: str
    bound: float

    @classmethod
    def parse(cls, text: str) -> "Requirement":
        match = _FORM.fullmatch(text.lower().replace("≥", ">=").replace("≤", "<="))
        if not match:
            raise InputError(f"--require takes the form 'psr>=0.9', in quotes, not {text!r}")
        if match[1] not in _FIGURES:
            raise InputError(
                f"--require: there is no figure {match[1]!r}{nearest(match[1], _FIGURES)}"
            )
        return cls(match[1], match[2], float(match[3]) / (100 if match[4] else 1))

    def shortfall(self, figures: dict[str, Any]) -> str | None:
        """What to tell the user, if the run misses it. A figure that the run lacks is a miss."""
        section, _, key = self.figure.rpartition(".")
        value = (figures[section] if section else figures).get(key)
        if value is not None and _COMPARISONS[self.comparison](value, self.bound):
            return None
        found = "this run has none" if value is None else f"it is {value:.6g}"
        return f"required {self.figure} {self.comparison} {self.bound:g}, but {found}"
