"""The two kinds of failure that a user is told about in one line."""

import difflib
from collections.abc import Iterable
from typing import Any

_MOST_LISTED = 48  # more than any section has keys, and fewer than the modem has methods


class InputError(ValueError):
    """Something that the user supplied is wrong; the message names it."""


class RadioError(RuntimeError):
    """The radio failed, vanished or refused while running."""


def describe(error: Exception) -> str:
    """One line for the user, without Python's number for a system error."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def printable(value: Any) -> Any:
    """Text, or lists and dicts of it, with ? for each byte of a file's name that is not UTF-8."""
    if isinstance(value, dict):
        return {printable(key): printable(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [printable(each) for each in value]
    return value.encode(errors="replace").decode() if isinstance(value, str) else value


def nearest(word: str, valid: Iterable[str]) -> str:
    """The end of a message about a wrong name: the right one, or all of them if none is close."""
    names = list(valid)
    is_long = len(names) > _MOST_LISTED
    if close := difflib.get_close_matches(word.lower(), names, n=1, cutoff=0 if is_long else 0.65):
        return f"; did you mean {close[0]!r}?"
    return f"; valid: {', '.join(names) or 'none'}"
