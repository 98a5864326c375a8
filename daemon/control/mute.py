"""The mark that keeps a muted node silent over restarts: an empty file, which a full disk takes."""

import os
from pathlib import Path

from cogradio.daemon.control.places import lasting_file
from cogradio.engine.errors import RadioError
from cogradio.flowgraphs.host.output_files import sync_folder


class MuteMark:
    """One goes with the config's path and one with its state, so that either may be changed."""

    def __init__(self, config: Path | None, state: Path | None) -> None:
        self._files = [lasting_file(config, "muted")] if config else []
        self._files += [state.with_name(state.name + ".muted")] if state else []

    def find(self) -> Path | None:
        return next(filter(os.path.lexists, self._files), None)

    def make(self) -> None:
        failures = []
        for file in self._files:
            try:
                file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                file.touch()
                sync_folder(file.parent)
            except OSError as error:
                failures.append(f"{file}: {error.strerror}")
        if len(failures) == len(self._files):
            raise RadioError(f"muted, but only until a restart: cannot write {'; '.join(failures)}")

    def remove(self) -> None:
        for file in filter(os.path.lexists, self._files):
            file.unlink()
            sync_folder(file.parent)
