"""The centre frequency and sample rate that recording tools, and people, put in file names."""

import re
from pathlib import Path
from typing import NamedTuple

from cogradio.engine.errors import InputError

_PREFIXES = {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}
_NUMBER = r"\d+(?:\.\d+)?(?:e[-+]?\d\d?)?"
_URH_NUMBER = r"\d+(?:[_.,]\d+)?[kmg]?"
# URH removes "_000" from the whole name, and so from a time just after midnight.
_URH_START = r"(?:\d{8}(?:_\d{6}|\d{3})|hackrf|rtl-sdr|rtl-tcp|usrp|limesdr|plutosdr|bladerf)"
GQRX = rf"gqrx_\d{{8}}_\d{{6}}_(?P<center>\d+)_(?P<rate>{_NUMBER})_fc"
_TOOL_FORMS = (
    GQRX,
    rf"^g\d{{3,}}_(?P<center>{_NUMBER}m)_(?P<rate>{_NUMBER}k)\.",  # rtl_433
    rf"{_URH_START}-(?P<center>{_URH_NUMBER})hz-(?P<rate>{_URH_NUMBER})sps",
    rf"-f(?P<center>{_NUMBER})-s(?P<rate>{_NUMBER})-t\d{{14}}",  # osmocom_fft
    r"baseband_(?P<center>\d+)hz_\d\d-\d\d-\d\d_\d\d-\d\d-\d{4}",  # SDR++
    r"_\d{8}_\d{6}z?_(?P<center>\d+k?)hz_(?:iq|rf)",  # SDR#, HDSDR and hackrf_transfer
)
_DATE_OR_TIME = re.compile(r"(?<!\d)(\d{4}[-_]\d\d[-_]\d\d|\d\d-\d\d-\d\d(\d\d)?)(?=[-_ ])")
# As rtl_433 reads names, a bare M marks the centre and a bare k the rate.
_QUANTITY = re.compile(
    r"(?P<letter>[a-z])?(?P<digits>\d+(?:[-_,. ]\d+)*)(?P<exponent>e[-+]?\d\d?)?"
    r"(?P<unit>[kmg]?hz|[kmg]?sps|m|k)(?![a-z\d])",
    re.IGNORECASE,
)


class Quantity(NamedTuple):
    """A number with a unit, as found in a name."""

    text: str
    value: float | None  # None if it can be read in more than one way


def rate_from_name(path: Path) -> float | None:
    rates = _quantities(path.name, "rate", ("k", "sps"))
    return _only_value(path, rates, "sample rate", "--rate 2.4M")


def center_from_name(path: Path, sample_rate: float) -> float | None:
    centers = [
        each
        for each in _quantities(path.name, "center", ("m", "hz"))
        if not (each.text.endswith("M") and each.value == sample_rate)  # as in 433.92M_2.4M
    ]
    return _only_value(path, centers, "centre frequency", "--center 433.92M")


def _only_value(path: Path, found: list[Quantity], meaning: str, example: str) -> float | None:
    values = {each.value for each in found}
    if len(values) > 1:
        doubt = " or ".join(each.text for each in found) + f" could be the {meaning}"
    elif None in values:
        doubt = f"{found[0].text} can be read in more than one way as the {meaning}"
    else:
        return values.pop() if values else None
    raise InputError(f"the name of {path} is ambiguous: {doubt}. Give it, as in {example}")


def _quantities(name: str, group: str, units: tuple[str, ...]) -> list[Quantity]:
    """What a tool's whole form has as `group`, or else every number with one of the units."""
    for form in _TOOL_FORMS:
        match = re.search(form, name.lower())
        if match and group in match.groupdict():
            return [Quantity(match[group], _value(match[group]))]
    matches = _QUANTITY.finditer(_DATE_OR_TIME.sub("#", name))
    found = (_read(match) for match in matches if match["unit"].lower().endswith(units))
    return [quantity for quantity in found if quantity]


def _read(match: re.Match[str]) -> Quantity | None:
    """None if the digits are part of a word, as in mp3k."""
    *earlier, number = re.split(r"[-_, ]", match["digits"])
    if match["letter"] and not earlier:
        return None
    unit = match["unit"]
    prefix = unit.lower().removesuffix("hz").removesuffix("sps")
    # 433_92M may be 433.92 MHz, and 920_000Hz may be 920 kHz.
    may_continue = (
        earlier
        and re.fullmatch(r"0|[1-9]\d{0,3}", earlier[-1])
        and "." not in number
        and (prefix or len(number) == 3)
    )
    if may_continue or number.count(".") > 1:
        return Quantity(match["digits"] + unit, None)
    if unit == "m" and "." not in number:  # metres or minutes, as likely as not
        return Quantity(number + unit, None)
    number += match["exponent"] or ""
    return Quantity(number + unit, _value(number + prefix))


def _value(text: str) -> float:
    number = text.rstrip("kmg")
    scale = _PREFIXES[text.removeprefix(number)]
    return round(float(re.sub("[_,]", ".", number)) * scale, 3)
