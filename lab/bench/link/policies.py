"""Every link policy, with its defaults, at θ_min = 0.9: its loss, PSR and time to decide."""

import logging
from pathlib import Path

import joblib
import numpy as np

from cogradio.daemon.config.plan import load_config
from cogradio.engine.link.settings import LINK_POLICIES, PURSUERS, MetaOptions
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.comparison import SUITE
from cogradio.lab.compare.trial import run_trial
from cogradio.lab.policy_kit import Bench

SWEEPING = Path(__file__).with_name("sweeping.yaml")
_POLICIES = [name for name in LINK_POLICIES if name != "fixed"]
_SEEDS = range(2)
_SWEEP_SLOTS = 20_000
_SUITE_SLOTS = 4000
_TIMED_SLOTS = 10_000
_WARM_UP = 100
_LEAST_PSR = 0.88
_LEAST_FRACTION = 0.85
_META_SLACK = 2.0
_LIMIT_US = 1000.0

log = logging.getLogger(__name__)


def measure() -> list[Row]:
    rows = []
    losses = {}
    parallel = joblib.Parallel(n_jobs=-1)
    log.info("| Policy | Suite: loss | Lowest PSR | Sweep: loss | PSR | Decision at p99 |")
    for policy in _POLICIES:
        own = parallel(
            joblib.delayed(run_trial)(
                load_config(path, [f"link.policy={policy}"], seed), _SUITE_SLOTS
            )
            for path in SUITE
            for seed in _SEEDS
        )
        losses[policy] = 100 - 100 * float(np.mean([row["fraction_of_oracle"] for row in own]))
        runs = (joblib.delayed(second_half)(policy, _SWEEP_SLOTS, seed) for seed in _SEEDS)
        psr, fraction = np.mean(parallel(runs), axis=0).tolist()
        p99 = decision_us(policy)
        log.info(
            f"| `{policy}` | {losses[policy]:.1f} | {min(row['psr'] for row in own):.3f}"
            f" | {100 - 100 * fraction:.1f} | {psr:.3f} | {p99:.0f} µs |"
        )
        if policy in PURSUERS:
            rows.append(_at_least(f"psr-{policy}", psr, _LEAST_PSR, "PSR"))
            rows.append(_at_least(f"return-{policy}", fraction, _LEAST_FRACTION, "of the oracle"))
        unit = "µs at p99, beside the limit"
        rows.append(Row.less(f"decision-{policy}", p99, _LIMIT_US, 1.0, unit))
    meta = losses["meta"]
    best = min(losses[member] for member in MetaOptions().members)
    unit = "points lost over the suite, beside its best member; met within two"
    return [*rows, Row("meta", meta, best, (best + _META_SLACK) / meta, 1.0, unit)]


def second_half(policy: str, slots: int, seed: int) -> tuple[float, float]:
    """PSR and fraction of the oracle on the sweeping channel, from a cold start."""
    bench = Bench(load_config(SWEEPING, [f"link.policy={policy}"], seed))
    bench.run(slots // 2)
    figures = bench.run(slots // 2)
    return figures["psr"], figures["fraction_of_oracle"]


def decision_us(policy: str, *overrides: str) -> float:
    """A decision with its update, while slow work runs aside as it does for a real-time radio."""
    bench = Bench(load_config(SWEEPING, [f"link.policy={policy}", *overrides]), realtime=True)
    bench.run(_WARM_UP)
    return 1e6 * float(np.quantile(bench.run(_TIMED_SLOTS)["cpu_s"], 0.99))


def _at_least(name: str, ours: float, least: float, unit: str) -> Row:
    return Row.more(name, ours, least, 1.0, f"{unit} on the sweep, beside the target")
