"""The `link` section of a config, and each policy's options."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal, NamedTuple

from msgspec import Meta, Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.vocabulary import Method


class RotaOptions(Struct, frozen=True):
    c_min: Annotated[float, Meta(ge=0)] = 0.0  # methods of a lower rate are left out
    window: Annotated[int, Meta(ge=1, le=100_000)] = 100  # frames; raised to N_w where that is more
    confidence: Annotated[float, Meta(gt=0, lt=1)] = 0.8


class GittinsOptions(Struct, frozen=True):
    discount: Annotated[float, Meta(gt=0, le=0.999)] = 0.9


class NoOptions(Struct, frozen=True):
    pass


class PolicyEntry(NamedTuple):
    implementation: str  # module:class, imported only to run it
    options: type[Struct]


LINK_POLICIES = {
    "rota": PolicyEntry("cogradio.engine.link.rota:Rota", RotaOptions),
    "gittins": PolicyEntry("cogradio.engine.link.gittins:Gittins", GittinsOptions),
    "fixed": PolicyEntry("cogradio.engine.link.fixed:Fixed", NoOptions),
}


class LinkSettings(Struct, frozen=True):
    policy: Literal["rota", "gittins", "fixed"] = "rota"
    theta_min: Annotated[float, Meta(ge=0, lt=1)] = 0.9
    method: str | None = None
    half_life: Annotated[float, Meta(ge=10)] = 3000.0  # frames after which a trial counts half
    options: Any = {}


def check_against(settings: LinkSettings, methods: Sequence[Method]) -> int | None:
    """Refuse what a radio with these methods cannot do; returns the number of a fixed method."""
    fastest = max(method.rate for method in methods)
    if isinstance(settings.options, RotaOptions) and settings.options.c_min > fastest:
        raise InputError(f"link.options.c_min: no method is that fast; the top rate is {fastest:g}")
    if settings.policy != "fixed":
        if settings.method is not None:
            raise InputError(f"link.method goes with 'policy: fixed', not with {settings.policy}")
        return None
    if settings.method is None:
        raise InputError(
            "link.method is needed with 'policy: fixed'; 'cogradio methods' lists them"
        )
    names = [method.name.lower() for method in methods]
    if settings.method.lower() not in names:
        raise InputError(
            f"link.method: this radio has no {settings.method!r}{nearest(settings.method, names)}"
        )
    return names.index(settings.method.lower())
