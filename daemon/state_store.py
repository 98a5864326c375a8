"""Keeping what a cycle learns in `daemon.state`, and handing it back after a restart."""

from __future__ import annotations

import itertools
import logging
import os
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cogradio.daemon.state import State, read_state, write_state
from cogradio.engine.errors import InputError
from cogradio.engine.link.memory import Arrays, prefixed, under

if TYPE_CHECKING:
    from cogradio.daemon.cycle import Cycle
    from cogradio.daemon.radio.connection import TunableRadio

log = logging.getLogger(__name__)


def save_pauses_s() -> Iterator[float]:
    """Short at first, when each slot teaches the most."""
    return itertools.chain((1, 1, 2, 4), itertools.repeat(10))


def learned_on(radio: TunableRadio) -> dict[str, str]:
    able = radio.capabilities
    return radio.identity | {"waveform": able.waveform, "sample_rate": f"{able.sample_rate:.0f}"}


class StateStore:
    """Saves what the engine has learned to a file, and restores it for a warm start."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.stored_slots = 0
        self.trouble: str | None = None  # while the file cannot be written
        self.radio: dict[str, str] = {}  # its `learned_on`, once one has been joined
        self._earlier_slots = 0
        self._is_barred = False
        self._spectrum: Arrays = {}  # carried through runs that have no use for it
        self._writing = threading.Lock()

    def recall(self, cycle: Cycle) -> bool:
        """Whether the start is warm."""
        is_warm = False
        try:
            header, arrays = read_state(self.path)
            for key, ours in self.radio.items():
                if (theirs := header.radio.get(key, ours)) != ours:
                    raise ValueError(f"it was learned with {key} {theirs!r}, not {ours!r}")
            cycle.link.recall(under("link/", arrays), header.saved.age_s())
            self._earlier_slots = header.slots
            is_warm = True
            spectrum = under("spectrum/", arrays)
            if spectrum and cycle.spectrum:
                cycle.spectrum.recall(spectrum)
            self._spectrum = spectrum
            self.stored_slots = header.slots
        except FileNotFoundError:
            pass
        except OSError as error:
            raise InputError(f"daemon.state: cannot read {self.path}: {error.strerror}") from None
        except ValueError as error:
            self._set_aside(str(error))
        if is_warm:
            log.info(f"starting warm, with what {self._earlier_slots} slots taught")
        return is_warm

    def snapshot(self, cycle: Cycle, slots: int) -> State:
        """On the cycle's thread. It only copies."""
        if cycle.spectrum:
            self._spectrum = cycle.spectrum.memory()
        arrays = prefixed("link/", cycle.link.memory()) | prefixed("spectrum/", self._spectrum)
        return State.of(self.radio, self._earlier_slots + slots, arrays)

    def save(self, state: State) -> None:
        """On any thread. A failure is warned of once, and leaves the last good file."""
        with self._writing:
            if self._is_barred or state.header.slots <= self.stored_slots:
                return
            try:
                write_state(self.path, state)
            except OSError as error:
                if not self.trouble:
                    self.trouble = f"cannot write {self.path}: {error.strerror}"
                    log.warning(f"{self.trouble}; the link runs on")
                return
            if self.trouble:
                log.info(f"writing {self.path} again")
            self.stored_slots = state.header.slots
            self.trouble = None

    def _set_aside(self, cause: str) -> None:
        names = (self.path.with_name(f"{self.path.name}.aside-{n}") for n in itertools.count(1))
        aside = next(name for name in names if not os.path.lexists(name))
        try:
            self.path.rename(aside)
            log.warning(f"cannot use {self.path}: {cause}; it is kept as {aside}")
        except OSError as error:
            self._is_barred = True
            self.trouble = f"cannot use {self.path} ({cause}) or move it ({error.strerror})"
            log.warning(f"{self.trouble}; nothing will be stored")
