"""A recording's power over frequency and time, with its bursts outlined."""

from pathlib import Path

import numpy as np
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from cogradio.engine.errors import printable
from cogradio.flowgraphs.survey.findings import Picture, Survey
from cogradio.lab.figure_file import save_figure

_MOST_OUTLINED = 300  # more would hide the picture


def plot_waterfall(picture: Picture, survey: Survey, title: str, path: Path) -> None:
    swept = survey.sample_rate is None
    levels = picture.decibels()
    mhz = (picture.frequencies_hz + (survey.center_hz or 0)) / 1e6
    step = np.median(np.diff(mhz)) if len(mhz) > 1 else 1e-3
    # A sweep may skip ranges, which stay blank.
    grid = np.linspace(mhz[0], mhz[-1], min(round((mhz[-1] - mhz[0]) / step) + 1, picture.SIZE))
    columns = np.rint(np.interp(grid, mhz, np.arange(len(mhz)))).astype(int)
    levels = levels[:, columns].astype(np.float32)
    levels[:, abs(mhz[columns] - grid) > step] = np.ma.masked
    low, high = np.quantile(levels.compressed(), [0.02, 1]) if levels.count() else (0, 0)

    figure = Figure(figsize=(8, 7), layout="constrained")
    axes = figure.subplots()
    image = axes.imshow(
        levels, aspect="auto", interpolation="nearest", interpolation_stage="data",
        vmin=low, vmax=max(high, low + 20),
        extent=(mhz[0] - step / 2, mhz[-1] + step / 2, picture.duration_s, 0),
    )  # fmt: skip
    if survey.burst_count <= _MOST_OUTLINED and not picture.retuned:
        boxes = [
            [
                ((burst.frequency_hz + side * burst.bandwidth_hz / 2) / 1e6, time_s)
                for side, time_s in (
                    (-1, burst.start_s), (1, burst.start_s), (1, burst.end_s), (-1, burst.end_s)
                )
            ]
            for burst in survey.bursts
        ]  # fmt: skip
        outlines = PolyCollection(boxes, facecolors="none", edgecolors="red", linewidths=0.6)
        axes.add_collection(outlines, autolim=False)
    absolute = swept or survey.center_hz is not None
    axes.set(xlabel="frequency (MHz)" if absolute else "MHz from the centre", ylabel="time (s)")
    axes.set_title(printable(title), parse_math=False)
    axes.ticklabel_format(useOffset=False)
    figure.colorbar(image, label="dB" if swept else "dBFS, if the whole band had this density")
    save_figure(figure, path, dpi=90)
