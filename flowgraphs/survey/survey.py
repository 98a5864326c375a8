"""The survey of any recording."""

import logging
import math
from collections.abc import Sequence

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.survey.findings import MAX_CHANNELS, Picture, Progress, Survey, listed
from cogradio.flowgraphs.survey.occupancy import summarise
from cogradio.flowgraphs.survey.sources import check_channels, recorded_ranges
from cogradio.flowgraphs.survey.sweeps.file import SweepFile

log = logging.getLogger(__name__)

SLOT_S = 1e-3
_SUSPECT_FLOOR = 0.1  # of full scale
_MAX_IQ_CHANNELS = 1024


def survey(
    file: IqFile | SweepFile,
    channels_hz: Sequence[float] = (),
    width_hz: float | None = None,
    slot_s: float | None = None,
    gap_s: float | None = None,
    picture: Picture | None = None,
    progress: Progress = lambda *_: None,
) -> Survey:
    """Without channels or a width, they are where the signals are, or a sweep's bins."""
    channels, width = _plan(file, sorted(set(channels_hz)), width_hz)
    if isinstance(file, SweepFile):
        from cogradio.flowgraphs.survey.sweeps.survey import SweepScan

        return SweepScan(file, progress).survey(np.array(channels), width, slot_s, picture)
    return _survey_iq(file, channels, width, slot_s or SLOT_S, gap_s, picture, progress)


def _survey_iq(
    file: IqFile,
    channels: list[float],
    width: float,
    slot_s: float,
    gap_s: float | None,
    picture: Picture | None,
    progress: Progress,
) -> Survey:
    # These load numba, which sweeps do without.
    from cogradio.flowgraphs.survey.channels import find_channels, separate_bursts
    from cogradio.flowgraphs.survey.iq import Scan, Scanner

    def search(edges: list[tuple[float, float]]) -> Scan:
        return scanner.scan(edges, lambda _, share: progress("channels", share))

    file.log_notes()
    file.check_digest(progress)
    scanner = Scanner(file, gap_s)
    found = scanner.scan([(-np.inf, np.inf)], progress, picture)
    if file.step and found.floor > _SUSPECT_FLOOR:
        log.warning(f"the noise floor of {file.path} is near full scale: is its format right?")
    bursts = found.bands[0].joiner.table()
    carriers = found.bands[0].carriers
    if channels:  # in a pass of their own, since narrow ones take longer rows than bursts should
        plan = [(hz, width) for hz in channels]
        scanner = Scanner(file, gap_s, width)
        apart = search([(hz - width / 2, hz + width / 2) for hz in channels])
        tables = [band.signals() for band in apart.bands]
    else:
        humps, apart = find_channels(found, search)
        plan = [(hump.frequency, hump.width) for hump in humps]
        tables = [hump.signals(band) for hump, band in zip(humps, apart.bands, strict=False)]
        if not humps:
            plan = [(hz, file.sample_rate) for hz in sorted({hz for *_, hz in found.tunings})]
            tables = [found.bands[0].signals()] * len(plan)
        bursts = separate_bursts(bursts, humps, apart)
    tunings = np.array(apart.tunings)
    summaries = []
    for (hz, width), table in zip(plan, tables, strict=True):
        tuned = abs(tunings[:, 2] - hz) <= file.sample_rate / 2
        spans = table[tuned[tunings[:, 0].searchsorted(table[:, 0], side="right") - 1], :2]
        if tuned.any():
            summaries.append(summarise(float(hz), float(width), spans, tunings[tuned, :2], slot_s))
    return Survey(
        sample_rate=file.sample_rate,
        center_hz=file.tunings[0][1] if len(file.tunings) == 1 else None,
        duration_s=found.tunings[-1][1],
        slot_s=slot_s,
        noise_floor_db=round(10 * math.log10(found.floor), 2) if found.floor else None,
        burst_count=len(bursts),
        bursts=listed(bursts),
        carriers=listed(carriers),
        channels=summaries,
    )


def _plan(
    file: IqFile | SweepFile, channels: list[float], width: float | None
) -> tuple[list[float], float]:
    """The channels and their width, with whichever was left out filled in."""
    check_channels(file, channels)
    swept = isinstance(file, SweepFile)
    ranges = recorded_ranges(file)
    most = MAX_CHANNELS if swept else _MAX_IQ_CHANNELS
    if width is None and len(channels) > 1:
        width = float(np.diff(channels).min())
    if width is None and isinstance(file, SweepFile):
        merged = 1 if channels else -(-len(file.frequencies_hz) // most)
        width = float(file.step_hz * merged)
        channels = channels or file.frequencies_hz[merged // 2 :: merged].tolist()
    if width is None:
        if channels:
            raise InputError("a single channel needs a width, as in --width 25k")
        return [], 0
    counts = [max(1, int((high - low) / width + 1e-3)) for low, high in ranges]
    if (len(channels) or sum(counts)) > most:
        raise InputError(
            f"that is {len(channels) or sum(counts):,} channels; the limit is {most:,}"
        )
    return channels or [
        (low + high) / 2 + width * (n - (count - 1) / 2)
        for (low, high), count in zip(ranges, counts, strict=True)
        for n in range(count)
    ], width
