"""Volos's experiments, each with his figure beside ours where he prints one."""

import itertools
from collections.abc import Callable, Iterable

import joblib
import numpy as np

from cogradio.engine.link.policies.gittins.index import gittins_index
from cogradio.engine.link.policies.rota import min_training_window
from cogradio.engine.link.settings import LINK_POLICIES, LinkSettings, RotaOptions
from cogradio.lab.reproduce import published
from cogradio.lab.reproduce.table import Table
from cogradio.lab.reproduce.volos_bayes import trade_offs
from cogradio.lab.reproduce.volos_model import Trials, run_trials

_SNRS_DB = range(0, 51, 5)
_TRIALS = 500
_PLOTTED = (("gittins-nrp", 0.7), ("gittins", 0.7), ("epsilon-greedy", 0.1))


class VolosExperiments:
    """Reproduces Volos's link adaptation results, beside his published figures."""

    def __init__(self, antennas: int, seeds: int) -> None:
        self._antennas = antennas
        self._seeds = seeds
        self.by_name: dict[str, Callable[[], list[Table]]] = {
            "gittins": self.gittins,
            "window": self.window,
            "returns": self.returns,
            "snr": self.snr,
            "trials": self.trials,
            "rota": self.rota,
            "bayes": lambda: [trade_offs(antennas)],
        }

    def gittins(self) -> list[Table]:
        table = Table("gittins", "Bernoulli Gittins indices at γ = 0.7", [])
        for (alpha, beta), index in published.GITTINS_INDICES.items():
            ours = gittins_index(alpha, beta, 0.7)
            table.add(alpha=alpha, beta=beta, ours=ours, published=index)
        return [table]

    def window(self) -> list[Table]:
        table = Table("window", "RoTA's shortest training window", [])
        for (floor, offset), length in published.WINDOW_LENGTHS.items():
            ours = min_training_window(floor, offset)
            table.add(theta_min=floor, theta_offset=offset, ours=ours, published=length)
        return [table]

    def returns(self) -> list[Table]:
        table = Table("returns", "Total return over optimal, averaged over 0 to 50 dB", [])
        settings = dict.fromkeys(key[:2] for key in published.RETURNS)
        for (policy, parameter), correlation in itertools.product(settings, (0.1, 0.5)):
            runs = self._run(_bandit(policy, parameter), _SNRS_DB, correlation)
            figures = published.RETURNS.get((policy, parameter, correlation), (None, None))
            for trials, figure in zip((50, _TRIALS), figures, strict=True):
                ours = float(np.mean([run.returns[:trials].mean() / run.optimal for run in runs]))
                case = {"policy": policy, "parameter": parameter, "correlation": correlation}
                table.rows.append({**case, "trials": trials, "ours": ours, "published": figure})
        return [table]

    def snr(self) -> list[Table]:
        y_label = "total return (bits per symbol)"
        tables = {
            n: Table(f"snr-{n}", f"Total return after {n} trials", [], y_label)
            for n in (50, _TRIALS)
        }
        for snr_db in _SNRS_DB:
            runs = self._run_bandits(snr_db)
            optimal = float(np.mean([run.optimal for run in runs["gittins"]]))
            for n, table in tables.items():
                totals = {
                    policy: float(np.mean([run.returns[:n].sum() for run in each]))
                    for policy, each in runs.items()
                }
                table.rows.append({"SNR (dB)": snr_db, "optimal": n * optimal, **totals})
        return list(tables.values())

    def trials(self) -> list[Table]:
        tables = []
        y_label = "share of optimal"
        for snr_db in (5, 25):
            shares = {
                policy: np.mean([run.returns / run.optimal for run in runs], axis=0)
                for policy, runs in self._run_bandits(snr_db, repeats=5).items()
            }
            counts = np.arange(1, _TRIALS + 1)
            totals = {policy: share.cumsum() / counts for policy, share in shares.items()}
            for name, title, curves in (
                (f"total-{snr_db}dB", f"Total return at {snr_db} dB", totals),
                (f"instant-{snr_db}dB", f"Return of each trial at {snr_db} dB", shares),
            ):
                tables.append(_over_trials(name, title, y_label, curves))
        return tables

    def rota(self) -> list[Table]:
        options = RotaOptions(c_min=0.1875)
        psr = {}
        returns = {}
        for name, settings in (
            ("rota with propagation", LinkSettings("rota", options=options)),
            ("rota without", LinkSettings("rota", options=options, propagation=False)),
            ("epsilon-greedy", _bandit("epsilon-greedy", 0.1)),
        ):
            earned = np.array([run.returns for run in self._run(settings, [15], repeats=5)])
            psr[name], returns[name] = (earned > 0).mean(axis=0), earned.mean(axis=0)
        title = "Training at 15 dB with θ_min = 0.9"
        return [
            _over_trials("rota-psr", title, "packet success rate", psr),
            _over_trials("rota-return", title, "return (bits per symbol)", returns),
        ]

    def _run_bandits(self, snr_db: float, repeats: int = 1) -> dict[str, list[Trials]]:
        return {
            policy: self._run(_bandit(policy, parameter), [snr_db], repeats=repeats)
            for policy, parameter in _PLOTTED
        }

    def _run(
        self,
        settings: LinkSettings,
        snrs_db: Iterable[float],
        correlation: float = 0.1,
        repeats: int = 1,
    ) -> list[Trials]:
        return joblib.Parallel(n_jobs=-1)(
            joblib.delayed(run_trials)(settings, self._antennas, snr_db, correlation, _TRIALS, seed)
            for snr_db in snrs_db
            for seed in range(repeats * self._seeds)
        )


def _bandit(policy: str, parameter: float) -> LinkSettings:
    """Each method is learned alone, as Volos does before he brings in propagation."""
    options: Callable[[float], object] = LINK_POLICIES[policy].options
    return LinkSettings(
        policy, theta_min=0, options=options(parameter), propagation=False, half_life=1e9
    )


def _over_trials(
    name: str, title: str, y_label: str, curves: dict[str, np.ndarray], step: int = 20
) -> Table:
    """Each row is the mean of `step` trials."""
    table = Table(name, title, [], y_label)
    for end in range(step, _TRIALS + 1, step):
        means = {label: float(curve[end - step : end].mean()) for label, curve in curves.items()}
        table.add(trial=end, **means)
    return table
