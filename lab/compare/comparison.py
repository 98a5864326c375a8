"""Policies × scenarios × seeds. A seed gives every policy the same channel."""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
import numpy as np

from cogradio.daemon.config.overrides import full_key
from cogradio.daemon.config.plan import Plan, resolve_config
from cogradio.engine.errors import InputError
from cogradio.flowgraphs.radio.trace_coverage import coverage_notice
from cogradio.hw_profiles.reader.yaml_reader import read_yaml
from cogradio.lab.compare import entrants
from cogradio.lab.compare.entrants import Entrant, Row
from cogradio.lab.compare.workers import Job, simulate

SUITE = sorted(Path(__file__).parent.with_name("scenarios").glob("*.yaml"))
MAX_RUNS = 1_000_000


class _Case(NamedTuple):
    """A row of the table, with the overrides of each setting that competes for it."""

    path: Path
    written: Any
    swept: dict[str, str]
    entrant: Entrant
    variants: list[list[str]]

    def plan(self, variant: list[str]) -> Plan:
        return resolve_config(self.written, self.path.absolute().parent, variant)


class Comparison:
    """Raises `InputError` for whatever can be refused before a run."""

    def __init__(
        self,
        configs: Sequence[Path],
        policies: Sequence[str],
        seeds: Sequence[int],
        overrides: Sequence[str] = (),
        sweeps: Sequence[str] = (),
        on_air: bool = False,
    ) -> None:
        self._seeds = seeds
        self._on_air = on_air
        self.notices: dict[Path | str | None, str] = {}  # one for each trace or scenario
        field = entrants.field_of(policies)
        axes = _axes(sweeps)
        for key in map(full_key, (*overrides, *sweeps)):
            takers = [entrant for entrant in field if entrant.takes(key)]
            if not takers:
                raise InputError(f"{key} applies to none of {', '.join(policies)}")
        _check_size(math.prod(map(len, (configs, field, seeds, *axes.values()))))
        self._cases = list(_cases(configs, field, overrides, axes))
        _check_size(len(seeds) * sum(len(case.variants) for case in self._cases))

        self.input_files = set(configs)
        self._labels = list[Row]()
        stems = Counter(path.stem for path in configs)
        for case in self._cases:
            try:
                plan = case.plan(case.variants[0])  # the others differ by a point on a known grid
                if not on_air:
                    _check_simulated(plan)
            except InputError as error:
                raise InputError(f"{case.path}, with {case.entrant.name}: {error}") from None
            self.input_files.update(plan.input_files)
            name = case.path.stem if stems[case.path.stem] == 1 else str(case.path.with_suffix(""))
            self._labels.append({
                "scenario": name, "policy": case.entrant.name, "sweep": case.swept,
                "options": None, "theta_min": plan.config.link.theta_min,
            })  # fmt: skip

    def run(self, slots: int, dask: str | None = None) -> list[Row]:
        """A row of means for each scenario, swept value and policy; `ci95` has the half-widths."""
        runs = iter(self._run_all(slots, dask))
        rows = []
        for case, labels in zip(self._cases, self._labels, strict=True):
            means = [
                labels | _means(list(itertools.islice(runs, len(self._seeds))))
                for _ in case.variants
            ]
            best = entrants.best(means)
            config, setup = case.plan(case.variants[means.index(best)])
            if notice := coverage_notice(setup, best.get("radio_time_s", 0)):
                self.notices.setdefault(setup.scenario.trace, notice)
            if notice := best.pop("notice", None):
                self.notices.setdefault(labels["scenario"], f"{labels['scenario']}: {notice}")
            section = config.spectrum if case.entrant.chooses_channels else None
            options = msgspec.to_builtins((section or config.link).options, enc_hook=str)
            rows.append(best | {"options": options})
        return rows

    def _run_all(self, slots: int, dask: str | None) -> list[Row]:
        settings = [(case, variant) for case in self._cases for variant in case.variants]
        if self._on_air:
            from cogradio.lab.compare.on_air import check_on_air, run_on_air  # slow to import

            plans = [case.plan(variant) for case, variant in settings]
            check_on_air(plans, self._cases[0].path)
            return run_on_air(plans, self._seeds, slots)
        jobs = [
            Job(case.written, case.path.absolute().parent, variant, seed, slots)
            for case, variant in settings
            for seed in self._seeds
        ]
        return simulate(jobs, dask)


def compare(
    configs: Sequence[Path],
    policies: Sequence[str],
    seeds: Sequence[int],
    slots: int,
    overrides: Sequence[str] = (),
    sweeps: Sequence[str] = (),
) -> list[Row]:
    return Comparison(configs, policies, seeds, overrides, sweeps).run(slots)


def _cases(
    configs: Sequence[Path],
    field: Sequence[Entrant],
    overrides: Sequence[str],
    axes: dict[str, list[str]],
) -> Iterator[_Case]:
    for path in configs:
        written = read_yaml(path)
        for point, entrant in itertools.product(itertools.product(*axes.values()), field):
            swept = dict(zip(axes, point, strict=True))
            changes = [*overrides, *(f"{key}={value}" for key, value in swept.items())]
            variants = entrant.variants(written, path.absolute().parent, changes)
            yield _Case(path, written, swept, entrant, variants)


def _axes(sweeps: Sequence[str]) -> dict[str, list[str]]:
    axes: dict[str, list[str]] = {}
    for sweep in sweeps:
        key, _, listed = sweep.partition("=")
        if full_key(sweep) in map(full_key, axes):
            raise InputError(f"--sweep names {key} twice; list all its values in one")
        values = [""]
        depth = 0
        for character in listed:  # a comma inside [] or {} belongs to one value
            depth += (character in "[{") - (character in "]}")
            if character == "," and not depth:
                values.append("")
            else:
                values[-1] += character
        axes[key.strip()] = list(filter(None, map(str.strip, values)))
        if not axes[key.strip()]:
            raise InputError(f"--sweep takes KEY=A,B,…, not {sweep!r}")
    return axes


def _check_size(runs: int) -> None:
    if runs > MAX_RUNS:
        raise InputError(f"that is at least {runs:,} runs; the most is {MAX_RUNS:,}")


def _check_simulated(plan: Plan) -> None:
    radio = plan.config.radio
    if plan.setup.profile.traits.has_peer:
        raise InputError("compare sends on a live link only with --on-air")
    if not plan.setup.profile.traits.is_simulated:
        raise InputError("compare needs a simulated radio: 'profile: model' or 'profile: loopback'")
    if radio.realtime or radio.record or radio.endpoint:
        raise InputError(
            "compare runs radios of its own; leave out radio.realtime, record and endpoint"
        )


def _means(runs: list[Row]) -> Row:
    from scipy.special import stdtrit  # slow to import

    if failed := [run for run in runs if "error" in run]:
        return failed[0]
    means: Row = {"seeds": len(runs)}
    half_widths = {}
    for key in dict.fromkeys(itertools.chain(*runs)):
        values = [run[key] for run in runs if run.get(key) is not None]
        means[key] = _mean(values)
        if len(values) > 1 and isinstance(means[key], float):
            error = np.std(values, ddof=1) / math.sqrt(len(values))
            half_widths[key] = float(stdtrit(len(values) - 1, 0.975) * error)
    return means | {"ci95": half_widths}


def _mean(values: Sequence[Any]) -> Any:
    """Of numbers, counts by name, or lists by channel; of texts, the first. None is left out."""
    known = [value for value in values if value is not None]
    if not known:
        return None
    if isinstance(known[0], str):
        return known[0]
    if isinstance(known[0], dict):
        names = dict.fromkeys(itertools.chain(*known))
        return {name: sum(each.get(name, 0) for each in known) / len(known) for name in names}
    if isinstance(known[0], list):
        return list(map(_mean, zip(*known, strict=True)))
    return float(np.mean(known))
