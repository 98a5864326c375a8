"""What link and spectrum policies have in common: how they are named, and how they fail."""

import pkgutil
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct

Result = TypeVar("Result")


class NoOptions(Struct, frozen=True):
    """Stands in as the options type of a policy that has nothing to configure."""


class Builtin(NamedTuple):
    """Names a shipped policy's class and options type, so that it is imported only when used."""

    implementation: str  # module:class, imported only to run it
    options: type[Struct] = NoOptions

    def load(self) -> Any:
        return pkgutil.resolve_name(self.implementation)


class PolicyError(RuntimeError):
    """A policy raised, which is then this error's cause, or it returned nonsense."""


def blamed(policy: str, call: Callable[..., Result], *arguments: Any) -> Result:
    """Call into a policy, and lay whatever it raises at its door."""
    try:
        return call(*arguments)
    except (Exception, SystemExit) as error:
        raise PolicyError(f"policy {policy} failed: {error!r}") from error
