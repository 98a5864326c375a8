"""Elements of a page, built as a tree so that text can never become markup, and their words."""

from xml.etree.ElementTree import Element


def tag(name: str, *content: Element | str, **attributes: str | float) -> Element:
    """`name` may carry a class, as in "td.number". Text comes before the children."""
    name, _, kind = name.partition(".")
    element = Element(name, {"class": kind} if kind else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), value if isinstance(value, str) else f"{value:.5g}")
    element.text = "".join(each for each in content if isinstance(each, str))
    element.extend(each for each in content if not isinstance(each, str))
    return element


def shown(value: float | None, form: str) -> str:
    return "–" if value is None else form.format(value)


def time_unit(seconds: float) -> tuple[float, str]:
    units = ((86400, "d"), (3600, "h"), (60, "min"))
    return next(((size, name) for size, name in units if seconds >= 3 * size), (1, "s"))


def duration(seconds: float) -> str:
    size, name = time_unit(seconds)
    return f"{seconds / size:.4g} {name}"


def clock(utc: str) -> str:
    return utc[:19].replace("T", " ")
