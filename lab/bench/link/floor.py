"""Whether `auto` holds θ_min, and at what goodput beside the best OLLA setting that holds it too.

A scenario counts where the sturdiest method fails at most a tenth as often as θ_min allows.
"""

import logging
from pathlib import Path

import numpy as np

from cogradio.daemon.config.plan import load_config
from cogradio.lab.bench.harness.result import Row
from cogradio.lab.compare.comparison import SUITE, compare
from cogradio.lab.compare.entrants import holds_theta_min

_SCENARIOS = [*SUITE, Path(__file__).with_name("racing.yaml")]
_FLOORS = (0.8, 0.9, 0.97, 0.99)
_SEEDS = range(2)
_SLOTS = 4000

log = logging.getLogger(__name__)


def measure() -> list[Row]:
    losses = {path: _least_loss(path) for path in _SCENARIOS}
    rows = []
    for floor in _FLOORS:
        within_reach = [path for path, loss in losses.items() if loss <= (1 - floor) / 10]
        results = compare(
            within_reach, ["auto", "olla-tuned"], _SEEDS, _SLOTS, [f"link.theta_min={floor}"]
        )
        pairs = list(zip(results[::2], results[1::2], strict=True))
        for ours, peer in pairs:
            log.info(
                f"θ_min {floor}, {ours['scenario']}: PSR {ours['psr']:.3f},"
                f" {ours['windows_below']:.1%} of windows low,"
                f" goodput {ours['goodput_bps'] / peer['goodput_bps']:.3f} of OLLA's"
                + ("" if holds_theta_min(peer) else ", which does not hold it")
            )
        held = sum(holds_theta_min(ours) for ours, _ in pairs)
        rows.append(
            Row.more(f"holds-{floor}", held, len(pairs), 1.0, "scenarios, of those within reach")
        )
        goodputs = {
            ours["scenario"]: (ours["goodput_bps"] / 1e6, peer["goodput_bps"] / 1e6)
            for ours, peer in pairs
            if holds_theta_min(peer)
        }
        worst = min(goodputs, key=lambda name: goodputs[name][0] / goodputs[name][1])
        for name, (mine, theirs), where in (
            ("goodput", np.mean(list(goodputs.values()), axis=0), "on average"),
            ("worst-goodput", goodputs[worst], f"in {worst}"),
        ):
            rows.append(Row.more(f"{name}-{floor}", mine, theirs, 1.0, f"Mbit/s {where}"))
    return rows


def _least_loss(scenario: Path) -> float:
    """The share of the sturdiest method's frames that fail."""
    sturdiest = load_config(scenario).setup.capabilities.methods[0].name
    (row,) = compare([scenario], ["fixed"], _SEEDS, _SLOTS, [f"link.method={sturdiest}"])
    return 1 - row["psr"]
