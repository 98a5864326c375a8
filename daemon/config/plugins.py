"""Finding a policy by its name in a config: built in, in a file, or behind an entry point."""

import contextlib
import importlib.util
import pkgutil
import sys
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

from msgspec import Struct

from cogradio.engine.errors import InputError, nearest
from cogradio.engine.link.settings import LINK_POLICIES, LinkSettings
from cogradio.engine.policies import Builtin, blamed
from cogradio.engine.spectrum.settings import SPECTRUM_POLICIES, SpectrumSettings
from cogradio.engine.validation import from_folder


class Family(NamedTuple):
    """The policies of one section of a config."""

    section: str
    builtins: dict[str, Builtin]
    base: str
    default: str

    @property
    def installed(self) -> Any:
        from importlib.metadata import entry_points  # slow to import

        return entry_points(group=f"cogradio.{self.section}_policies")

    def locate(self, name: str, folder: Path) -> str:
        """The name in a form that means the same from any folder."""
        file, colon, attribute = name.rpartition(":")
        if colon:
            return f"{from_folder(folder, file).resolve()}:{attribute}"
        if name.endswith(".py"):
            raise InputError(f"{self.section}.policy: name the class too, as in {name}:Mine")
        if name.lower() in self.builtins:
            return name.lower()
        installed = self.installed.names
        if name not in installed:
            other = SPECTRUM if self is LINK else LINK
            if name.lower() in other.builtins:
                raise InputError(
                    f"{self.section}.policy: {name} is a {other.section} policy, so it goes in"
                    f" {other.section}.policy; valid here: {', '.join(self.builtins)}"
                )
            hint = nearest(name, [*self.builtins, *installed])
            raise InputError(f"{self.section}.policy: there is no {name!r}{hint}")
        return name

    def options(self, name: str) -> type[Struct]:
        return self.builtins[name].options if name in self.builtins else self.load(name).Options

    def option_names(self, name: str) -> set[str]:
        return set(get_type_hints(self.options(name)))

    def load(self, name: str) -> Any:
        if name in self.builtins:
            return self.builtins[name].load()
        file, colon, attribute = name.rpartition(":")
        if not colon:
            found = blamed(name, self.installed[name].load)
        elif not (file.endswith(".py") and Path(file).is_file()):
            raise InputError(f"{self.section}.policy: there is no Python file {file}")
        else:
            module = blamed(name, _import_file, file, Path(file).stat().st_mtime_ns)
            if not hasattr(module, attribute):
                classes = (key for key, value in vars(module).items() if isinstance(value, type))
                hint = nearest(attribute, classes)
                raise InputError(f"{self.section}.policy: {file} has no {attribute!r}{hint}")
            found = getattr(module, attribute)
        if not (isinstance(found, type) and issubclass(found, pkgutil.resolve_name(self.base))):
            raise InputError(
                f"{self.section}.policy: {name} is not a subclass of {self.base.replace(':', '.')}"
            )
        return found


LINK = Family(
    "link", LINK_POLICIES, "cogradio.engine.link.policy:LinkPolicy", LinkSettings().policy
)
SPECTRUM = Family(
    "spectrum",
    SPECTRUM_POLICIES,
    "cogradio.engine.spectrum.policies:SpectrumPolicy",
    SpectrumSettings().policy,
)


@cache
def _import_file(file: str, _modified: int) -> object:
    spec = importlib.util.spec_from_file_location(f"cogradio_plugin_{Path(file).stem}", file)
    assert spec and spec.loader
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(Path(file).parent))  # for the modules beside it
    with contextlib.redirect_stdout(sys.stderr):
        spec.loader.exec_module(module)
    return module
