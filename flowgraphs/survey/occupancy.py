"""From tables of bursts to channels: when they are busy."""

import numpy as np

from cogradio.flowgraphs.survey.findings import (
    END,
    FREQUENCY,
    HIGH,
    LOW,
    POWER,
    START,
    Activity,
    Channel,
    chain,
    in_decibels,
)

MAX_ACTIVITY_CELLS = 2**21


def within(bursts: np.ndarray, frequency: float, width: float) -> np.ndarray:
    """Which bursts are centred in a channel, or cover its centre."""
    covering = (bursts[:, LOW] <= frequency) & (frequency <= bursts[:, HIGH])
    return covering | (abs(bursts[:, FREQUENCY] - frequency) <= width / 2)


def airtime(*tables: np.ndarray) -> float:
    """The time for which any of their bursts is on."""
    return float(np.diff(_union(np.vstack([table[:, :2] for table in tables]))).sum())


def overlapping(bursts: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Which bursts share some time with any of the others."""
    begun = np.sort(others[:, START]).searchsorted(bursts[:, END])
    return begun > np.sort(others[:, END]).searchsorted(bursts[:, START], side="right")


def summarise(
    frequency: float, width: float, spans: np.ndarray, watched: np.ndarray, slot_s: float
) -> Channel:
    """`spans` are busy, within those `watched`. A slot takes the state at its middle."""
    duty = airtime(spans) / airtime(watched)
    busy, watched = (_union(np.ceil(each / slot_s - 0.5)) for each in (spans, watched))
    stays = (np.diff(busy) - 1).sum()
    arrivals = (~np.isin(busy[:, 0], watched[:, 0])).sum()
    departures = (~np.isin(busy[:, 1], watched[:, 1])).sum()
    rests = (np.diff(watched) - 1).sum() - stays - arrivals - departures
    p01, p11 = chain(np.array([[stays, departures], [arrivals, rests]]))
    return Channel(round(frequency, 1), round(width, 1), min(float(duty), 1.0), p01, p11)


def timeline(tables: list[np.ndarray], noises: list[float], duration_s: float) -> Activity:
    """A row for each change. If those are too many, edges move to the nearest of even steps."""
    most = max(2, MAX_ACTIVITY_CELLS // len(tables))
    times = np.unique(np.concatenate([[0, duration_s], *(t[:, :2].ravel() for t in tables)]))
    if len(times) > most:
        times = np.linspace(0, duration_s, most)
    middles = (times[:-1] + times[1:]) / 2
    snr = np.zeros((len(middles), len(tables)), np.float32)
    for channel, (table, noise) in enumerate(zip(tables, noises, strict=True)):
        for rows, power in zip(middles.searchsorted(table[:, :2]), table[:, POWER], strict=True):
            snr[rows[0] : rows[1], channel] += power / noise
    return Activity(times[:-1], duration_s, in_decibels(snr))


def _union(spans: np.ndarray) -> np.ndarray:
    spans = spans[spans[:, 1] > spans[:, 0]]
    if not len(spans):
        return spans
    starts, ends = np.sort(spans[:, 0]), np.sort(spans[:, 1])
    apart = starts[1:] > ends[:-1]
    return np.column_stack([starts[np.r_[True, apart]], ends[np.r_[apart, True]]])
