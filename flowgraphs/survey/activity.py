"""A recording as the primary users of a scenario. Importing this loads neither numba nor SciPy."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.engine.units import mhz
from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.survey.findings import Activity
from cogradio.flowgraphs.survey.occupancy import timeline
from cogradio.flowgraphs.survey.sources import check_channels, open_recording, recorded_ranges
from cogradio.flowgraphs.survey.sweeps.file import SweepFile


def check_recording(
    path: Path,
    channels_hz: Sequence[float],
    *,
    sample_rate: float | None = None,
    center_hz: float | None = None,
    format: str | None = None,
) -> IqFile | SweepFile:
    """Open it and see that it covers the channels, without reading all of it."""
    try:
        file = open_recording(path, sample_rate, center_hz, format)
    except InputError as error:  # a scenario has keys where `sense` has flags
        message = re.sub(r" --(rate|center|format) ", r" scenario.recording_\1: ", str(error))
        raise InputError(message) from None
    check_channels(file, list(channels_hz))
    for low, high in recorded_ranges(file) if isinstance(file, IqFile) else ():
        if missed := [hz for hz in channels_hz if not low <= hz <= high]:
            raise InputError(
                f"{path} retunes to {mhz(low)} to {mhz(high)}, and so does not show"
                f" {mhz(missed[0])} all the time"
            )
    return file


def channel_activity(
    path: Path,
    channels_hz: Sequence[float],
    width_hz: float,
    *,
    sample_rate: float | None = None,
    center_hz: float | None = None,
    format: str | None = None,
) -> Activity:
    """Each channel's SNR over time, in as much of the channel as was recorded."""
    file = check_recording(
        path, channels_hz, sample_rate=sample_rate, center_hz=center_hz, format=format
    )
    if isinstance(file, SweepFile):
        from cogradio.flowgraphs.survey.sweeps.survey import SweepScan

        return SweepScan(file, lambda *_: None).activity(np.array(channels_hz), width_hz)
    from cogradio.flowgraphs.survey.iq import Scanner

    file.log_notes()
    file.check_digest(lambda *_: None)
    bands = [(hz - width_hz / 2, hz + width_hz / 2) for hz in channels_hz]
    found = Scanner(file, narrowest_hz=width_hz).scan(bands, lambda *_: None)
    tables = [b.signals() for b in found.bands]
    noises = [b.noise for b in found.bands]
    return timeline(tables, noises, found.tunings[-1][1])
