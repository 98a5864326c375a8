"""The `link` section of a config, and each built-in policy's options."""

import fnmatch
from collections.abc import Sequence
from typing import Annotated, Any

from msgspec import Meta, Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.link.rules import MOST_RULES, Names, Rule, Rulebook
from cogradio.engine.policies import Builtin
from cogradio.engine.units import Probability
from cogradio.engine.vocabulary import Method

Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[float, Meta(ge=0, le=1e6)]


class AutoOptions(Struct, frozen=True):
    curves: bool = True  # false: start from Shannon's bound, not from the radio's curves


class RotaOptions(Struct, frozen=True):
    c_min: Annotated[float, Meta(ge=0)] = 0.0  # methods of a lower rate are left out
    window: Annotated[int, Meta(ge=1, le=100_000)] = 100  # frames; raised to 2 N_w if that is more
    confidence: Annotated[float, Meta(gt=0, lt=1)] = 0.8


class GittinsOptions(Struct, frozen=True):
    discount: Annotated[float, Meta(gt=0, le=0.999)] = 0.9


class EpsilonGreedyOptions(Struct, frozen=True):
    epsilon: Probability = 0.1


class BoltzmannOptions(Struct, frozen=True):
    temperature: Positive = 0.05  # as a share of the best estimated return


class OllaOptions(Struct, frozen=True):
    target: Annotated[float, Meta(gt=0, lt=1)] = 0.1  # error rate
    step_db: Annotated[float, Meta(gt=0, le=20, extra={"unit": "dB"})] = 1.0  # on a NACK


class MinstrelOptions(Struct, frozen=True):
    interval_s: Annotated[float, Meta(gt=0, extra={"unit": "s"})] = 0.05


class ThompsonOptions(Struct, frozen=True):
    decay_hz: Annotated[float, Meta(ge=0, extra={"unit": "Hz"})] = 1.0
    truncate: bool = True  # as ns-3 does, so that a count which has decayed below 1 is lost


_HERE = "cogradio.engine.link"
LINK_POLICIES = {
    "auto": Builtin(f"{_HERE}.auto:Auto", AutoOptions),
    "rota": Builtin(f"{_HERE}.rota:Rota", RotaOptions),
    "gittins": Builtin(f"{_HERE}.gittins:Gittins", GittinsOptions),
    "gittins-nrp": Builtin(f"{_HERE}.gittins:GittinsNormal", GittinsOptions),
    "epsilon-greedy": Builtin(f"{_HERE}.undirected:EpsilonGreedy", EpsilonGreedyOptions),
    "boltzmann": Builtin(f"{_HERE}.undirected:Boltzmann", BoltzmannOptions),
    "fixed": Builtin(f"{_HERE}.fixed:Fixed"),
    "olla": Builtin(f"{_HERE}.olla:Olla", OllaOptions),
    "minstrel": Builtin(f"{_HERE}.minstrel:Minstrel", MinstrelOptions),
    "thompson": Builtin(f"{_HERE}.thompson:Thompson", ThompsonOptions),
}


class Prior(Struct, frozen=True):
    """Trials that are taken to have happened, in every context."""

    methods: str = "*"  # a name, or a pattern such as vblast-*
    successes: Count = 0.0
    failures: Count = 0.0


class LinkSettings(Struct, frozen=True):
    policy: str = "auto"
    theta_min: Annotated[float, Meta(ge=0, lt=1)] = 0.9
    method: str | None = None
    options: Any = {}
    # The counts that the bandit policies and rota choose from.
    half_life: Annotated[float, Meta(ge=100)] = 3000.0  # frames after which a trial counts half
    propagation: bool = True
    eigen_spread: bool = False
    priors: tuple[Prior, ...] = ()
    pinned: Names = ()  # only these may be used
    banned: Names = ()
    rules: Annotated[tuple[Rule, ...], Meta(max_length=MOST_RULES)] = ()

    def rulebook(self, methods: Sequence[Method]) -> Rulebook:
        return Rulebook(methods, self.pinned, self.banned, self.rules)


def check_against(settings: LinkSettings, methods: Sequence[Method]) -> int | None:
    """Refuse what a radio with these methods cannot do; returns the number of a fixed method."""
    names = [method.name.lower() for method in methods]
    fastest = max(method.rate for method in methods)
    rules = settings.rulebook(methods)
    if isinstance(settings.options, RotaOptions) and settings.options.c_min > fastest:
        raise InputError(f"link.options.c_min: no method is that fast; the top rate is {fastest:g}")
    for prior in settings.priors:
        if not fnmatch.filter(names, prior.methods.lower()):
            raise InputError(
                f"link.priors: no method matches {prior.methods!r}{nearest(prior.methods, names)}"
            )
    if settings.policy != "fixed":
        if settings.method is not None:
            raise InputError(f"link.method goes with 'policy: fixed', not with {settings.policy}")
        return None
    if settings.method is None:
        raise InputError(
            "link.method is needed with 'policy: fixed'; 'cogradio methods' lists them"
        )
    if settings.method.lower() not in names:
        raise InputError(
            f"link.method: this radio has no {settings.method!r}{nearest(settings.method, names)}"
        )
    fixed = names.index(settings.method.lower())
    if not rules.ever[fixed]:
        raise InputError(
            f"link.method: link.pinned, link.banned or link.rules never allow {settings.method}"
        )
    return fixed
