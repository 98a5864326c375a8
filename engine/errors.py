"""The two kinds of failure that a user is told about in one line."""

import difflib
from collections.abc import Iterable

_MOST_LISTED = 48  # more than any section has keys, and fewer than the modem has methods


class InputError(ValueError):
    """Something that the user supplied is wrong; the message names it."""


class RadioError(RuntimeError):
    """The radio failed, vanished or refused while running."""


def nearest(word: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the right one, or all of them if none is close."""
    names = list(valid)
    is_long = len(names) > _MOST_LISTED
    if close := difflib.get_close_matches(word.lower(), names, n=1, cutoff=0 if is_long else 0.6):
        return f"; did you mean {close[0]!r}?"
    return f"; valid: {', '.join(names) or 'none'}"
