"""A comparison's simulated runs, on this machine's cores or on a Dask cluster."""

import contextlib
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
from rich.console import Console
from rich.progress import track

from cogradio.daemon.config.plan import resolve_config
from cogradio.engine.errors import InputError, RadioError
from cogradio.lab.compare.entrants import Row


class Job(NamedTuple):
    """Its config is as written, since a plug-in's options cannot be pickled."""

    written: Any
    folder: Path
    overrides: list[str]
    seed: int
    slots: int


def simulate(jobs: Sequence[Job], dask: str | None) -> list[Row]:
    """The figures of each, in order."""
    finished = _here(jobs) if dask is None else _on_cluster(jobs, dask)
    console = Console(stderr=True)
    is_quiet = not console.is_terminal
    return list(
        track(finished, "comparing", len(jobs), console=console, transient=True, disable=is_quiet)
    )


def _run(written: Any, folder: Path, overrides: list[str], seed: int, slots: int) -> Row:
    from cogradio.lab.compare.trial import run_trial  # only the workers need numba

    with contextlib.redirect_stdout(sys.stderr):  # a plug-in may print
        return run_trial(resolve_config(written, folder, overrides, seed), slots)


def _here(jobs: Sequence[Job]) -> Iterator[Row]:
    parallel = joblib.Parallel(min(len(jobs), joblib.cpu_count()), return_as="generator")
    return parallel(joblib.delayed(_run)(*job) for job in jobs)


def _on_cluster(jobs: Sequence[Job], address: str) -> Iterator[Row]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(address, timeout=10)
    except ValueError as error:
        raise InputError(f"--dask: {error}") from None
    except OSError as error:
        raise RadioError(f"no Dask scheduler answers at {address}: {error}") from None
    with client:
        for future in [client.submit(_run, *job, pure=False) for job in jobs]:
            yield future.result()
