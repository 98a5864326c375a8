"""Policies × scenarios × seeds. A seed gives every policy the same channel."""

import contextlib
import itertools
import math
import re
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import msgspec
import numpy as np
from rich.console import Console
from rich.progress import track
from scipy.special import stdtrit

from cogradio.daemon.config import Plan, resolve_config
from cogradio.engine.errors import InputError, RadioError
from cogradio.hw_profiles.yaml_reader import read_yaml
from cogradio.lab import entrants
from cogradio.lab.entrants import Row
from cogradio.lab.on_air import check_on_air, run_on_air
from cogradio.lab.trial import run_trial

SUITE = sorted(Path(__file__).with_name("scenarios").glob("*.yaml"))
MAX_RUNS = 1_000_000


class _Setting(NamedTuple):
    labels: Row
    config: tuple[Any, Path, list[str]]  # as written: a plug-in's options cannot be pickled


def compare(
    configs: Sequence[Path],
    policies: Sequence[str],
    seeds: Sequence[int],
    slots: int,
    overrides: Sequence[str] = (),
    sweeps: Sequence[str] = (),
    dask: str | None = None,
    on_air: bool = False,
) -> list[Row]:
    """A row of means for each scenario, swept value and policy; `ci95` holds their half-widths."""
    groups = list(_groups(configs, policies, overrides, sweeps, on_air))
    settings = [setting for group in groups for setting in group]
    if len(settings) * len(seeds) > MAX_RUNS:
        raise InputError(f"that is {len(settings) * len(seeds):,} runs; the most is {MAX_RUNS:,}")
    if on_air:
        plans = [resolve_config(*config) for _, config in settings]
        check_on_air(plans, configs[0])
        runs = iter(run_on_air(plans, seeds, slots))
    else:
        runs = iter(_simulate(settings, seeds, slots, dask))
    return [
        entrants.best(
            [labels | _means(list(itertools.islice(runs, len(seeds)))) for labels, _ in group]
        )
        for group in groups
    ]


def _simulate(
    settings: list[_Setting], seeds: Sequence[int], slots: int, dask: str | None
) -> list[Row]:
    jobs = (joblib.delayed(_run)(*config, seed, slots) for _, config in settings for seed in seeds)
    console = Console(stderr=True)
    with _workers(dask) as parallel:
        finished = track(
            parallel(jobs),
            "comparing",
            len(settings) * len(seeds),
            console=console,
            transient=True,
            disable=not console.is_terminal,
        )
        return list(finished)


def _run(written: Any, folder: Path, overrides: list[str], seed: int, slots: int) -> Row:
    with contextlib.redirect_stdout(sys.stderr):  # a plug-in may print
        return run_trial(resolve_config(written, folder, overrides, seed), slots)


def _groups(
    configs: Sequence[Path],
    policies: Sequence[str],
    overrides: Sequence[str],
    sweeps: Sequence[str],
    on_air: bool,
) -> Iterator[list[_Setting]]:
    stems, field = Counter(path.stem for path in configs), entrants.field_of(policies)
    for key in map(entrants.key_of, (*overrides, *sweeps)):
        takers = [entrant for entrant in field if entrant.takes(key)]
        if not takers:
            raise InputError(f"{key} applies to none of {', '.join(policies)}")
    for path in configs:
        written, folder = read_yaml(path), path.absolute().parent
        for swept, entrant in itertools.product(_sweep_points(sweeps), field):
            changes = [*overrides, *(f"{key}={value}" for key, value in swept.items())]
            group = []
            for variant in entrant.variants(written, folder, changes):
                try:
                    plan = resolve_config(written, folder, variant)
                    if not on_air:
                        _check_simulated(plan)
                except InputError as error:
                    raise InputError(f"{path}, with {entrant.name}: {error}") from None
                section = plan.config.spectrum if entrant.chooses_channels else None
                options = (section or plan.config.link).options
                labels = {
                    "scenario": path.stem if stems[path.stem] == 1 else str(path.with_suffix("")),
                    "policy": entrant.name,
                    "sweep": swept,
                    "options": msgspec.to_builtins(options, enc_hook=str),
                    "theta_min": plan.config.link.theta_min,
                }
                group.append(_Setting(labels, (written, folder, variant)))
            yield group


def _sweep_points(sweeps: Sequence[str]) -> list[dict[str, str]]:
    axes = {}
    for sweep in sweeps:
        key, _, values = sweep.partition("=")
        if key.strip() in axes:
            raise InputError(f"--sweep names {key} twice; list all its values in one")
        # Commas inside [] or {} belong to one value.
        axes[key.strip()] = [
            value.strip() for value in re.findall(r"(?:\[.*?\]|\{.*?\}|[^,])+", values)
        ]
        if not axes[key.strip()]:
            raise InputError(f"--sweep takes KEY=A,B,…, not {sweep!r}")
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def _check_simulated(plan: Plan) -> None:
    radio = plan.config.radio
    if plan.setup.profile.has_peer:
        raise InputError("compare sends on a live link only with --on-air")
    if plan.setup.profile.driver not in ("model", "loopback"):
        raise InputError("compare needs a simulated radio: 'profile: model' or 'profile: loopback'")
    if radio.realtime or radio.record or radio.endpoint:
        raise InputError(
            "compare runs radios of its own; leave out radio.realtime, record and endpoint"
        )


@contextlib.contextmanager
def _workers(dask: str | None) -> Iterator[Any]:
    """Gives a function from joblib's delayed calls to their results, in order."""
    if dask is None:
        yield joblib.Parallel(n_jobs=-1, return_as="generator")
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--dask needs Dask: pip install 'dask[distributed]'") from None
    try:
        client = Client(dask, timeout=10)
    except ValueError as error:
        raise InputError(f"--dask: {error}") from None
    except OSError as error:
        raise RadioError(f"no Dask scheduler answers at {dask}: {error}") from None
    with client:
        yield lambda jobs: (
            future.result()
            for future in [
                client.submit(call, *arguments, pure=False) for call, arguments, _ in jobs
            ]
        )


def _means(runs: list[Row]) -> Row:
    for run in runs:
        if "error" in run:
            return run
    means: Row = {"seeds": len(runs)}
    half_widths = {}
    for key in dict.fromkeys(key for run in runs for key in run):
        values = [run[key] for run in runs if run.get(key) is not None]
        if not values:
            means[key] = None
        elif isinstance(values[0], dict):
            means[key] = {
                name: sum(value.get(name, 0) for value in values) / len(values)
                for name in dict.fromkeys(itertools.chain(*values))
            }
        elif isinstance(values[0], list):
            known = (
                [each for each in column if each is not None]
                for column in zip(*values, strict=True)
            )
            means[key] = [float(np.mean(column)) if column else None for column in known]
        else:
            means[key] = float(np.mean(values))
            if len(values) > 1:
                half_widths[key] = float(
                    stdtrit(len(values) - 1, 0.975)
                    * np.std(values, ddof=1)
                    / math.sqrt(len(values))
                )
    means["ci95"] = half_widths
    return means
