"""MIMO responses from a log of the Intel 5300 or the Atheros CSI tool, through csiread.

They are scaled so that |h|² is the SNR with all the power on one transmit antenna.
"""

import importlib.util
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.engine.units import power_ratio
from cogradio.flowgraphs.sim.traces.csi_records import (
    MAX_ANTENNAS,
    CsiFormat,
    CsiRecord,
    csi_records,
)

MAX_LOG_BYTES = 2**28
_BATCH = 4096  # packets; csiread's arrays take up to 45 times the room of the log
_LEAST_SHARE = 0.1  # of the packets, that must have enough antennas
_UNCONNECTED_DB = -15.0  # a receive antenna so far below the best one
_CLOCK_PERIOD_US = 2**32


def read_csi_log(
    path: Path, log_format: CsiFormat, antennas: tuple[int, int]
) -> tuple[np.ndarray, np.ndarray]:
    """Seconds and responses [time, subcarrier, rx, tx], of the packets with enough antennas."""
    if importlib.util.find_spec("csiread") is None:
        raise InputError("is a CSI log, which needs the csi extra: pip install csiread")
    if path.stat().st_size > MAX_LOG_BYTES:
        raise InputError(f"is a CSI log of over {MAX_LOG_BYTES // 2**20} MiB")
    transmit, receive = antennas
    data = path.read_bytes()
    records = _usable(list(csi_records(data, log_format)), transmit, receive)
    clock_us = np.empty(len(records), np.int64)
    responses = np.empty((len(records), records[0].tones, MAX_ANTENNAS, transmit), np.complex64)
    for first in range(0, len(records), _BATCH):
        batch = slice(first, first + _BATCH)
        clock_us[batch], unpacked = _unpack(data, records[batch], log_format)
        responses[batch] = unpacked[..., :transmit]
    if not np.isfinite(responses).all():
        raise InputError("is a CSI log with a damaged signal level")
    powers = np.linalg.norm(responses.transpose(0, 2, 1, 3), axis=(2, 3)) ** 2  # [time, rx]
    chosen = _receive_antennas(powers, receive)
    is_measured = powers[:, chosen].all(axis=1)
    if not is_measured.any():
        raise InputError(f"has no packet that was measured on {receive} receive antennas")
    return _seconds(clock_us[is_measured]), responses[:, :, chosen][is_measured]


def _usable(records: list[CsiRecord], transmit: int, receive: int) -> list[CsiRecord]:
    """The sender's rate control changes the number of streams, and the bandwidth, at will."""
    enough = [each for each in records if each.transmit >= transmit and each.receive >= receive]
    if len(enough) < _LEAST_SHARE * len(records):
        usual = Counter(f"{each.transmit}x{each.receive}" for each in records).most_common(1)[0][0]
        raise InputError(
            f"is mostly a {usual} channel: {len(enough)} of its {len(records)} packets have enough"
            f" antennas for radio.antennas: {transmit}x{receive}"
        )
    tones = Counter(each.tones for each in enough).most_common(1)[0][0]
    return [each for each in enough if each.tones == tones]


def _unpack(
    data: bytes, records: list[CsiRecord], log_format: CsiFormat
) -> tuple[np.ndarray, np.ndarray]:
    """The card's clock in microseconds, and responses with zeros for antennas that are absent."""
    import csiread

    options = {
        "nrxnum": MAX_ANTENNAS,
        "ntxnum": MAX_ANTENNAS,
        "if_report": False,
        "bufsize": len(records),
    }
    with tempfile.NamedTemporaryFile(prefix="cogradio-") as checked:  # csiread takes a file's name
        checked.writelines(data[record.start : record.end] for record in records)
        checked.flush()
        if log_format.tool == "intel":
            log = csiread.Intel(checked.name, **options)
            log.read()
            try:
                return log.timestamp_low, log.get_scaled_csi(inplace=True)
            except ZeroDivisionError:
                raise InputError("is a CSI log with a damaged, empty measurement") from None
        log = csiread.Atheros(checked.name, tones=records[0].tones, **options)
        log.read(endian=log_format.byte_order)
    return log.timestamp % _CLOCK_PERIOD_US, _scaled_by_rssi(log.csi, log.rssi, log.nc)


def _scaled_by_rssi(csi: np.ndarray, rssi_db: np.ndarray, streams: np.ndarray) -> np.ndarray:
    """An Atheros RSSI is the SNR summed over the receive antennas. The streams share the power."""
    received = (abs(csi) ** 2).sum(axis=(2, 3)).mean(axis=1) / streams
    with np.errstate(divide="ignore", invalid="ignore"):  # the caller refuses what is not finite
        return csi * np.sqrt(10 ** (rssi_db / 10) / received).reshape(-1, 1, 1, 1)


def _receive_antennas(powers: np.ndarray, count: int) -> np.ndarray:
    """The first ones. A card also measures its unconnected sockets, so those come last."""
    typical = np.median(powers, axis=0)
    is_unconnected = typical < power_ratio(_UNCONNECTED_DB) * typical.max()
    return np.lexsort((is_unconnected, typical == 0))[:count]


def _seconds(clock_us: np.ndarray) -> np.ndarray:
    """The clock wraps every 72 minutes. Where it was set back, one usual step is taken."""
    steps = np.diff(clock_us) % _CLOCK_PERIOD_US
    is_reset = steps > _CLOCK_PERIOD_US // 2
    steps[is_reset] = 0 if is_reset.all() else np.median(steps[~is_reset])
    return np.cumsum([0, *steps]) / 1e6
