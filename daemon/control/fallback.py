"""The policies to go back to, should a plug-in that was set on a running link fail."""

from typing import Any, NamedTuple

from msgspec import structs

from cogradio.daemon.config.overrides import with_key
from cogradio.daemon.config.plan import Plan
from cogradio.daemon.config.plugins import LINK, SPECTRUM, Family

FAMILIES = {family.section: family for family in (LINK, SPECTRUM)}
POLICY_KEYS = {"link": ("policy", "options", "method"), "spectrum": ("policy", "options")}
_MOST_KEPT = 8


class PolicyChoice(NamedTuple):
    """One section's `POLICY_KEYS`, as they were checked and as they were written."""

    section: str
    checked: dict[str, Any]
    written: dict[str, Any]

    def restored(self, plan: Plan, written: Any) -> tuple[Plan, Any]:
        """Every other key stays as it is now."""
        settings = structs.replace(getattr(plan.config, self.section), **self.checked)
        config = structs.replace(plan.config, **{self.section: settings})
        for key in self.checked:
            written = with_key(written, f"{self.section}.{key}", self.written.get(key))
        return plan._replace(config=config), written


class Fallbacks:
    """For each section, the choices that came before its plug-in, and below them the default."""

    def __init__(self) -> None:
        self._choices: dict[str, list[PolicyChoice]] = {section: [] for section in FAMILIES}

    def note_change(self, old: Plan, old_written: Any, new: Plan) -> None:
        for section, family in FAMILIES.items():
            before = _choice_in(old, old_written, section)
            after = _choice_in(new, {}, section)
            choices = self._choices[section]
            if after is None or after.checked["policy"] in family.builtins:
                choices.clear()
                continue
            if not choices:
                choices.append(_default(family))
            if before and before.checked != after.checked:
                choices.append(before)
                del choices[1:-_MOST_KEPT]

    def pop(self, section: str) -> PolicyChoice | None:
        choices = self._choices[section]
        return choices.pop() if choices else None


def _choice_in(plan: Plan, written: Any, section: str) -> PolicyChoice | None:
    settings = getattr(plan.config, section)
    if settings is None:
        return None
    checked = {key: getattr(settings, key) for key in POLICY_KEYS[section]}
    return PolicyChoice(section, checked, written.get(section) or {})


def _default(family: Family) -> PolicyChoice:
    checked = dict.fromkeys(POLICY_KEYS[family.section])
    checked |= {"policy": family.default, "options": family.options(family.default)()}
    return PolicyChoice(family.section, checked, {})
