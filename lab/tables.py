"""A comparison's rows as text: for a terminal, and for a spreadsheet."""

import csv
import io
import re
from collections.abc import Sequence
from pathlib import Path

from cogradio.flowgraphs.host.output_files import write_whole
from cogradio.lab.compare.entrants import Row, holds_theta_min

_FIGURES = (
    "fraction_of_oracle",
    "spectral_efficiency",
    "goodput_bps",
    "psr",
    "windows_below",
    "collision_rate",
    "mid_slot_collision_rate",
    "idle_slots_used",
    "idle_per_sensed",
)


def case_label(row: Row) -> str:
    swept = (f"{key.rpartition('.')[2]}={value}" for key, value in row["sweep"].items())
    return " ".join([row["scenario"], *swept])


def aligned(lines: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)


def comparison_text(rows: list[Row]) -> str:
    columns = {
        "fraction_of_oracle": "of oracle",
        "spectral_efficiency": "bits per use",
        "psr": "PSR",
    }
    if any("idle_slots_used" in row for row in rows):
        columns |= {
            "idle_per_sensed": "idle per sensed",
            "idle_slots_used": "idle slots used",
            "collision_rate": "collisions",
        }
    if any(row.get("mid_slot_collision_rate") for row in rows):
        columns["mid_slot_collision_rate"] = "mid-slot collisions"
    lines = [["scenario", "policy", *columns.values(), "θ_min"]]
    for row in rows:
        figures = (_with_interval(row, key) for key in columns)
        lines.append([case_label(row), row["policy"], *figures, _verdict(row)])
    return aligned(lines)


def write_csv(rows: list[Row], path: Path) -> None:
    figures = [key for key in _FIGURES if any(key in row for row in rows)]
    with io.StringIO() as file:
        writer = csv.writer(file)
        heads = ["scenario", *rows[0]["sweep"], "policy", "options", "theta_min", "seeds"]
        heads += [key + end for key in figures for end in ("", "_ci95")]
        writer.writerow(map(_inert, heads))
        for row in rows:
            options = " ".join(f"{key}={value}" for key, value in row["options"].items())
            labels = map(_inert, [row["scenario"], *row["sweep"].values(), row["policy"], options])
            values = (each.get(key) for key in figures for each in (row, row.get("ci95", {})))
            writer.writerow([*labels, row["theta_min"], row.get("seeds"), *values])
        write_whole({path: file.getvalue().encode(errors="replace")})


def _verdict(row: Row) -> str:
    if "error" in row:
        return "FAILED"
    return f"{row['theta_min']:g} {'held' if holds_theta_min(row) else 'missed'}"


def _with_interval(row: Row, key: str) -> str:
    if row.get(key) is None:
        return "-"
    return f"{row[key]:.3f}" + (f" ± {row['ci95'][key]:.3f}" if key in row["ci95"] else "")


def _inert(text: str) -> str:
    """A spreadsheet must not take a name for a formula."""
    is_number = re.fullmatch(r"[-+](\d+\.?\d*|\.\d+)", text)
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) and not is_number else text
