"""A continuous stream in, frames out. How the stream is cut into pieces changes nothing."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cogradio.engine.simd.jit import kernel
from cogradio.flowgraphs.modem import demodulator, header, sync, timing
from cogradio.flowgraphs.modem.formats import CHECK_BYTES
from cogradio.flowgraphs.modem.header import DataHeader, FeedbackHeader
from cogradio.flowgraphs.modem.mimo.quality import Quality
from cogradio.flowgraphs.modem.numerology import (
    BINS,
    FEEDBACK_SAMPLES,
    MAX_SYMBOLS,
    PAYLOAD_START,
    SYMBOL,
    SYNC_SAMPLES,
)

_HEADER_REACH = timing.LOOK_AHEAD + SYNC_SAMPLES + PAYLOAD_START * SYMBOL
_CAPACITY = 2**16  # samples: three times the longest frame, and small enough to stay in cache
_MOST_FRAMES = _CAPACITY // (FEEDBACK_SAMPLES - sync.LOOK_BEHIND) + 1
_MOST_OCTETS = 2 * _CAPACITY
_FACTS = 5  # start, end, intact, header octets, payload octets


class DataFrame(NamedTuple):
    """Holds a demodulated payload with its header, CRC result and channel measurements."""

    start: int  # in samples since the stream began
    end: int
    header: DataHeader
    payload: bytes
    intact: bool  # the payload's CRC holds
    quality: Quality


class FeedbackFrame(NamedTuple):
    """Holds a decoded feedback header and its position in the sample stream."""

    start: int
    end: int
    header: FeedbackHeader


Frame = DataFrame | FeedbackFrame


class Receiver:
    """Detects, demodulates and decodes OFDM frames in a continuous stream of samples."""

    def __init__(self, antennas: int) -> None:
        self._samples = np.zeros((antennas, _CAPACITY), np.complex64)
        self._grid = np.zeros((antennas, MAX_SYMBOLS, BINS), np.complex64)
        self._facts = np.empty((_MOST_FRAMES, _FACTS), np.int64)
        self._qualities = np.empty((_MOST_FRAMES, len(Quality._fields)))
        self._octets = np.empty(_MOST_OCTETS, np.uint8)
        self._scanned = self._filled = sync.LOOK_BEHIND
        self._origin = -sync.LOOK_BEHIND  # the stream position of the buffer's first sample
        self._needed = 0

    def push(self, streams: Sequence[np.ndarray] | np.ndarray) -> list[Frame]:
        """Take the next samples of each antenna, and return the frames that they complete."""
        frames: list[Frame] = []
        taken = 0
        offered = len(streams[0])
        while taken < offered:
            if self._filled + offered - taken > _CAPACITY:
                self._drop_scanned()
            count = min(offered - taken, _CAPACITY - self._filled)
            room = slice(self._filled, self._filled + count)
            for antenna, stream in enumerate(streams):
                self._samples[antenna, room] = stream[taken : taken + count]
            taken += count
            self._filled += count
            if self._filled >= self._needed:
                frames += self._scan()
        return frames

    def discard(self) -> None:
        """Give up a frame that has only partly come, as after a gap in the stream."""
        self._scanned = self._filled
        self._needed = 0

    def _drop_scanned(self) -> None:
        dropped = self._scanned - sync.LOOK_BEHIND
        self._samples[:, : self._filled - dropped] = self._samples[:, dropped : self._filled]
        self._origin += dropped
        self._scanned -= dropped
        self._filled -= dropped
        self._needed -= dropped

    def _scan(self) -> list[Frame]:
        found, used, self._scanned, self._needed = _scan(
            self._samples,
            self._scanned,
            self._filled,
            self._grid,
            self._facts,
            self._qualities,
            self._octets,
        )
        frames: list[Frame] = []
        octets = self._octets[:used].tobytes()
        at = 0
        for (start, end, intact, header_size, length), quality in zip(
            self._facts[:found].tolist(), self._qualities[:found].tolist(), strict=True
        ):
            start = start + self._origin
            end = end + self._origin
            body = at + header_size
            if header_size == header.FEEDBACK_OCTETS:
                frames.append(
                    FeedbackFrame(start, end, header.unpack(FeedbackHeader, octets[at:body]))
                )
            else:
                quality[-1] = int(quality[-1])
                fields = header.unpack(DataHeader, octets[at:body])
                payload = octets[body : body + length]
                frames.append(
                    DataFrame(start, end, fields, payload, bool(intact), Quality._make(quality))
                )
            at = body + length
        return frames


@kernel
def _append(octets: np.ndarray, used: int, more: np.ndarray) -> int:
    room = octets[used:]
    for n in range(len(more)):
        room[n] = more[n]
    return used + len(more)


@kernel
def _scan(
    samples: np.ndarray,
    at: int,
    filled: int,
    grid: np.ndarray,
    facts: np.ndarray,
    qualities: np.ndarray,
    octets: np.ndarray,
) -> tuple[int, int, int, int]:
    """Decode every whole frame from `at` on.

    Returns the number of frames and of octets, where to go on from, and how full the buffer must
    be before that is worth it.
    """
    found = 0
    used = 0
    while True:
        detected, at = sync.find_sync(samples, at, filled)
        if not detected or at + _HEADER_REACH > filled:
            return found, used, at, at + _HEADER_REACH
        lock = demodulator.acquire(samples, at)
        state = demodulator.read_header(samples, lock, grid)
        fields = state[0][:-CHECK_BYTES]
        if len(fields) == header.FEEDBACK_OCTETS:
            end = lock.start + FEEDBACK_SAMPLES
            intact = True
            payload = fields[:0]
        elif len(fields) and demodulator.read_layout(state[0]).symbols:
            layout = demodulator.read_layout(state[0])
            end = demodulator.frame_end(lock, layout.symbols)
            if end > filled:
                return found, used, at, end
            payload, intact, quality = demodulator.read_payload(samples, lock, grid, state, layout)
            snr, spread, single, stbc, vblast, beam = quality
            for n, value in enumerate((snr, spread, single, stbc, vblast, float(beam))):
                qualities[found, n] = value
        else:
            at += sync.RETRY_STEP
            continue
        for n, fact in enumerate((lock.start, end, np.int64(intact), len(fields), len(payload))):
            facts[found, n] = fact
        used = _append(octets, _append(octets, used, fields), payload)
        found = found + 1
        at = end
