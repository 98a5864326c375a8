"""Figures for a paper: vector files with embedded fonts, which also read in black and white."""

import itertools
from pathlib import Path

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cogradio.engine.errors import printable
from cogradio.lab.figure_file import save_figure
from cogradio.lab.reproduce.table import Table
from cogradio.lab.tables import Row, case_label

# Okabe and Ito's
_COLOURS = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#555555"
_PANELS = {
    "idle_per_sensed": "idle per sensed",
    "goodput_bps": "goodput, bit/s",
    "fraction_of_oracle": "fraction of oracle",
    "psr": "packet success rate",
}
_MARKERS = "os^Dv<>PX*"
_STYLE = {
    "font.size": 8,
    "pdf.fonttype": 42,
    "text.parse_math": False,  # a name may hold a $
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
}


def plot_comparison(rows: list[Row], path: Path) -> None:
    """Each policy's figures, with 95% intervals, for each scenario."""
    rows = [printable(row) for row in rows if "error" not in row]
    cases = list(dict.fromkeys(map(case_label, rows)))
    policies = list(dict.fromkeys(row["policy"] for row in rows))
    with matplotlib.rc_context(_STYLE):
        height = 1.1 + len(cases) * (0.12 + 0.06 * len(policies))
        figure = Figure(figsize=(7, height), layout="constrained")
        shown = [key for key in _PANELS if any(row.get(key) is not None for row in rows)]
        (all_axes,) = figure.subplots(1, len(shown), sharey=True, squeeze=False)
        panels = dict(zip(shown, all_axes, strict=True))
        for key, axes in panels.items():
            styles = zip(policies, itertools.cycle(_COLOURS), itertools.cycle(_MARKERS))
            for number, (policy, colour, marker) in enumerate(styles):
                own = [row for row in rows if row["policy"] == policy and row.get(key) is not None]
                shift = 0.7 * ((number + 0.5) / len(policies) - 0.5)
                axes.errorbar(
                    [row[key] for row in own],
                    [cases.index(case_label(row)) + shift for row in own],
                    xerr=[row["ci95"].get(key, 0) for row in own],
                    fmt=marker, color=colour, markersize=3.5, linewidth=0.8, label=policy,
                )  # fmt: skip
            axes.set_xlabel(_PANELS[key])
        floors = {
            cases.index(case_label(row)): row["theta_min"] for row in rows if row["theta_min"]
        }
        if floors and "psr" in panels:
            places = np.array(list(floors))
            spans = list(floors.values()), places - 0.5, places + 0.5
            panels["psr"].vlines(*spans, "black", "dashed", linewidth=0.7, label="θ_min")
        axes.set_yticks(range(len(cases)), cases)
        axes.set_ylim(len(cases) - 0.5, -0.5)
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
        save_figure(figure, path, dpi=200)


def plot_curves(table: Table, path: Path) -> None:
    x_label, *labels = table.rows[0]
    with matplotlib.rc_context(_STYLE):
        figure = Figure(figsize=(3.5, 2.6), layout="constrained")
        axes = figure.subplots()
        for label, colour, marker in zip(labels, _COLOURS, _MARKERS, strict=False):
            x, y = ([row[column] for row in table.rows] for column in (x_label, label))
            axes.plot(x, y, marker=marker, color=colour, markersize=2.5, linewidth=1, label=label)
        axes.set(xlabel=x_label, ylabel=table.y_label, title=table.title)
        axes.legend()
        save_figure(figure, path, dpi=200)
