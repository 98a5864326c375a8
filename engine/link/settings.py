"""The `link` section of a config, and each built-in policy's options."""

import fnmatch
import importlib.util
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from msgspec import Meta, Struct, structs

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.link.constraints.rules import MOST_RULES, Names, Rule, Rulebook
from cogradio.engine.policies import Builtin
from cogradio.engine.units import Probability
from cogradio.engine.vocabulary import Method

Positive = Annotated[float, Meta(gt=0)]
Count = Annotated[float, Meta(ge=0, le=1e6)]


class AutoOptions(Struct, frozen=True):
    """Sets whether `auto` starts from the radio's PSR curves or from Shannon's bound."""

    curves: bool = True  # false: start from Shannon's bound, not from the radio's curves


class RotaOptions(Struct, frozen=True):
    """Sets the lowest rate, the training window and the confidence level of `rota`."""

    c_min: Annotated[float, Meta(ge=0)] = 0.0  # methods of a lower rate are left out
    window: Annotated[int, Meta(ge=1, le=100_000)] = 100  # frames; raised to 2 N_w if that is more
    confidence: Annotated[float, Meta(gt=0, lt=1)] = 0.8


class GittinsOptions(Struct, frozen=True):
    """Sets the discount factor of the Gittins index; a higher one explores more."""

    discount: Annotated[float, Meta(gt=0, le=0.999)] = 0.9


class EpsilonGreedyOptions(Struct, frozen=True):
    """Sets the probability with which the ε-greedy policy explores."""

    epsilon: Probability = 0.1


class BoltzmannOptions(Struct, frozen=True):
    """Sets the softmax temperature of Boltzmann exploration; a higher one explores more."""

    temperature: Positive = 0.05  # as a share of the best estimated return


class OllaOptions(Struct, frozen=True):
    """Sets the target error rate and the step size of outer-loop link adaptation."""

    target: Annotated[float, Meta(gt=0, lt=1)] = 0.1  # error rate
    step_db: Annotated[float, Meta(gt=0, le=20, extra={"unit": "dB"})] = 1.0  # on a NACK


class MinstrelOptions(Struct, frozen=True):
    """Sets how often Minstrel rate control updates its statistics."""

    interval_s: Annotated[float, Meta(gt=0, extra={"unit": "s"})] = 0.05


class ThompsonOptions(Struct, frozen=True):
    """Sets how Thompson sampling forgets its counts of successes and failures."""

    decay_hz: Annotated[float, Meta(ge=0, extra={"unit": "Hz"})] = 1.0
    truncate: bool = True  # as ns-3 does, so that a count which has decayed below 1 is lost


class BayesOptions(Struct, frozen=True):
    """Sets the classifier's independence assumptions and how often `bayes` explores."""

    model: Literal["full", "semi-naive-a", "semi-naive-b", "semi-naive-c", "naive"] = "full"
    explore: Probability = 0.1  # the share of slots, while θ_min can spare a failure


class FittedOptions(Struct, frozen=True):
    """Gives `tree` or `neural` a trained model to start from, and sets how often it explores."""

    model: Path | None = None  # from `cogradio train`; without one it learns online
    explore: Probability = 0.05


class GeneticOptions(AutoOptions, frozen=True):
    """Selects the population search algorithm that `genetic` runs."""

    search: Literal["genetic", "particle-swarm", "ant-colony"] = "genetic"


class CaseOptions(AutoOptions, frozen=True):
    """Sets how close in SNR a stored case must be for `case-based` to reuse it."""

    radius_db: Annotated[float, Meta(gt=0, le=20, extra={"unit": "dB"})] = 0.5  # of a near case


class MetaOptions(Struct, frozen=True):
    """Names the policies that `meta` chooses among, and sets how often it explores."""

    members: tuple[str, ...] = ("auto", "bayes", "olla")
    explore: Probability = 0.06

    def __post_init__(self) -> None:
        structs.force_setattr(self, "members", tuple(dict.fromkeys(map(str.lower, self.members))))
        able = [name for name in LINK_POLICIES if name not in ("fixed", "meta")]
        for name in self.members:
            if name not in able:
                raise ValueError(f"{name!r} cannot be a member{nearest(name, able)}")
        if not set(self.members) & {*PURSUERS, "rota"}:
            raise ValueError("the members need one that holds θ_min, such as auto")


LINK_POLICIES = {
    "auto": Builtin("cogradio.engine.link.policies.auto.policy:Auto", AutoOptions),
    "rota": Builtin("cogradio.engine.link.policies.rota:Rota", RotaOptions),
    "gittins": Builtin("cogradio.engine.link.policies.gittins.policy:Gittins", GittinsOptions),
    "gittins-nrp": Builtin(
        "cogradio.engine.link.policies.gittins.policy:GittinsNormal", GittinsOptions
    ),
    "epsilon-greedy": Builtin(
        "cogradio.engine.link.policies.undirected:EpsilonGreedy", EpsilonGreedyOptions
    ),
    "boltzmann": Builtin("cogradio.engine.link.policies.undirected:Boltzmann", BoltzmannOptions),
    "fixed": Builtin("cogradio.engine.link.policies.fixed:Fixed"),
    "olla": Builtin("cogradio.engine.link.policies.olla:Olla", OllaOptions),
    "minstrel": Builtin("cogradio.engine.link.policies.minstrel:Minstrel", MinstrelOptions),
    "thompson": Builtin("cogradio.engine.link.policies.thompson:Thompson", ThompsonOptions),
    "bayes": Builtin("cogradio.engine.link.policies.bayes.policy:Bayes", BayesOptions),
    "tree": Builtin("cogradio.engine.link.policies.tree:Tree", FittedOptions),
    "neural": Builtin("cogradio.engine.link.policies.neural:Neural", FittedOptions),
    "genetic": Builtin("cogradio.engine.link.policies.genetic.policy:Genetic", GeneticOptions),
    "case-based": Builtin("cogradio.engine.link.policies.case_based:CaseBased", CaseOptions),
    "meta": Builtin("cogradio.engine.link.policies.meta:Meta", MetaOptions),
}
PURSUERS = ("auto", "bayes", "tree", "neural", "genetic", "case-based")  # of any objective
_PACKAGES = {"sklearn": "scikit-learn", "pymoo": "pymoo"}


class Prior(Struct, frozen=True):
    """Trials that are taken to have happened, in every context."""

    methods: str = "*"  # a name, or a pattern such as vblast-*
    successes: Count = 0.0
    failures: Count = 0.0

    def matches(self, methods: Sequence[Method]) -> list[bool]:
        return [fnmatch.fnmatch(each.name.lower(), self.methods.lower()) for each in methods]


class LinkSettings(Struct, frozen=True):
    """Configures link adaptation: the policy, its PSR floor, its objective and its rules."""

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
    objective: Literal["goodput", "power", "energy", "mix"] = "goodput"
    min_rate: Annotated[float, Meta(ge=0)] = 0.0  # bits delivered per subcarrier use
    power_weight: Probability = 0.5  # in the mix; the rest is goodput's
    circuit_power: Annotated[float, Meta(ge=0, le=1000)] = 0.1  # for energy; of full power

    def rulebook(self, methods: Sequence[Method]) -> Rulebook:
        return Rulebook(methods, self.pinned, self.banned, self.rules)


def check_against(settings: LinkSettings, methods: Sequence[Method]) -> int | None:
    """Refuse what a radio with these methods cannot do; returns the number of a fixed method."""
    names = [method.name.lower() for method in methods]
    rules = settings.rulebook(methods)
    fastest = max(method.rate for n, method in enumerate(methods) if rules.ever[n])
    if isinstance(settings.options, RotaOptions) and settings.options.c_min > fastest:
        raise InputError(f"link.options.c_min: no method is that fast; the top rate is {fastest:g}")
    _check_objective(settings, fastest)
    _check_needs(settings.policy, settings.options, methods)
    for prior in settings.priors:
        if not any(prior.matches(methods)):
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


def require(module: str, user: str) -> None:
    if importlib.util.find_spec(module) is None:
        package = _PACKAGES[module]
        raise InputError(f"{user} needs {package}; install it with: pip install {package}")


def _check_objective(settings: LinkSettings, fastest: float) -> None:
    objective = settings.objective
    min_rate = settings.min_rate
    if objective == "goodput":
        return
    if objective == "power" and not min_rate:
        raise InputError("link.min_rate is needed with 'objective: power'")
    if min_rate > fastest:
        raise InputError(
            f"link.min_rate: no allowed method is that fast; the top rate is {fastest:g}"
        )
    options = settings.options
    names = options.members if isinstance(options, MetaOptions) else [settings.policy]
    if settings.policy in LINK_POLICIES and not set(names) & set(PURSUERS):
        raise InputError(
            f"link.objective: {', '.join(names)} cannot choose power; {', '.join(PURSUERS)} can"
        )


def _check_needs(policy: str, options: Any, methods: Sequence[Method]) -> None:
    """Of libraries that are extras, and of a model file."""
    if isinstance(options, MetaOptions):
        for member in options.members:
            _check_needs(member, LINK_POLICIES[member].options(), methods)
    elif isinstance(options, FittedOptions) and options.model is not None:
        LINK_POLICIES[policy].load().load(options.model, methods)
    elif isinstance(options, FittedOptions):
        require("sklearn", f"the policy {policy}")
    elif isinstance(options, GeneticOptions) and options.search != "ant-colony":
        require("pymoo", f"the {options.search} search")
