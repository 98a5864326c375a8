"""Which radios this process and its children may open, and which one a config means."""

import os
from collections.abc import Sequence

from cogradio.engine.errors import InputError, RadioError

SWITCH = "COGRADIO_RADIOS"  # unset: those attached; "standins": the tests'; anything else: none


def forbid_radios() -> None:
    os.environ[SWITCH] = "none"


def standins_only() -> bool:
    """Every driver asks this before it looks for a device. Raises if it may not look at all."""
    setting = os.environ.get(SWITCH)
    if setting not in (None, "standins"):
        raise InputError(f"no radio may be opened here ({SWITCH}={setting})")
    return setting is not None


def only_one(serials: Sequence[str], kind: str, device: str | None) -> str:
    """The one radio that was found; never a guess."""
    if not serials:
        raise RadioError(
            f"no {kind} {f'answers to {device!r}' if device else 'was found'};"
            " 'cogradio doctor --probe' looks for the cause"
        )
    if len(serials) > 1:
        raise InputError(f"radio.device: name one {kind} of {', '.join(serials)}")
    return serials[0]
