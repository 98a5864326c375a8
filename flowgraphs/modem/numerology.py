"""The waveform's dimensions and known signals.

A frame is: sync field, two training symbols, header, payload and, if beamformed, two sounding
symbols. Grids are indexed [antenna or stream, symbol, bin], and bin 32 is DC.
"""

import numpy as np

WAVEFORM_ID = "cogradio-ofdm-1"

BINS = 64
PREFIX = 16
SYMBOL = BINS + PREFIX
TX_RMS = 1 / 8  # over all antennas: 18 dB of headroom below full scale

CARRIER_OF_BIN = np.arange(BINS) - BINS // 2
OCCUPIED_BINS = np.flatnonzero((abs(CARRIER_OF_BIN) <= 26) & (CARRIER_OF_BIN != 0))
PILOT_BINS = np.array([-21, -7, 7, 21]) + BINS // 2
DATA_BINS = np.setdiff1d(OCCUPIED_BINS, PILOT_BINS)
OCCUPIED = len(OCCUPIED_BINS)
DATA_CARRIERS = len(DATA_BINS)

SYNC_PERIOD = 16
SYNC_PERIODS = 10
SYNC_SAMPLES = SYNC_PERIOD * SYNC_PERIODS
MAX_CARRIER_OFFSET = 0.03  # cycles per sample; the sync field is ambiguous from 1/32

TRAINING_SYMBOLS = 2
SOUNDING_SYMBOLS = 2
DATA_HEADER_SYMBOLS = 14
FEEDBACK_HEADER_SYMBOLS = 12
PAYLOAD_START = TRAINING_SYMBOLS + DATA_HEADER_SYMBOLS
PAYLOAD_SYMBOLS = 48  # of a standard frame
MAX_PAYLOAD_SYMBOLS = 256
MAX_SYMBOLS = PAYLOAD_START + MAX_PAYLOAD_SYMBOLS + SOUNDING_SYMBOLS

FEEDBACK_SAMPLES = SYNC_SAMPLES + SYMBOL * (TRAINING_SYMBOLS + FEEDBACK_HEADER_SYMBOLS)
STANDARD_FRAME_SAMPLES = SYNC_SAMPLES + SYMBOL * (
    PAYLOAD_START + PAYLOAD_SYMBOLS + SOUNDING_SYMBOLS
)
TAIL_SAMPLES = 320  # the receiver delivers a frame at the latest this long after its end


def pseudo_noise(count: int) -> np.ndarray:
    """Bits of the maximal-length sequence of x¹⁵ + x¹⁴ + 1."""
    bits = [1, 0, 0, 1, 0, 1, 0, 1, 0, 0, 0, 0, 0, 0, 0]
    for _ in range(2**15 - 1 - len(bits)):
        bits.append(bits[-15] ^ bits[-14])
    return np.resize(np.array(bits, np.uint8), count)


def _chirp(bins: np.ndarray, direction: int) -> np.ndarray:
    """Equal tones with Newman's quadratic phases, whose sum has a nearly constant envelope."""
    tones = np.zeros(BINS, np.complex64)
    tones[bins] = np.exp(direction * 1j * np.pi * np.arange(len(bins)) ** 2 / len(bins))
    return tones


def _signs(count: int, skip: int) -> np.ndarray:
    return 1.0 - 2.0 * pseudo_noise(skip + count)[skip:]


# The two streams take turns along the sync tones, so they cannot cancel in the air.
_SYNC_BINS = OCCUPIED_BINS[OCCUPIED_BINS % (BINS // SYNC_PERIOD) == 0]
SYNC = np.array([_chirp(_SYNC_BINS[stream::2], 1) for stream in range(2)])
SYNC *= np.float32(np.sqrt(OCCUPIED / len(_SYNC_BINS)))

# Training symbol n is sent by stream n alone, and likewise a sounding symbol by antenna n.
TRAINING = np.array([_chirp(OCCUPIED_BINS, direction) for direction in (1, -1)])

# Pilots come from stream 0 in even symbols and from stream 1 in odd ones.
PILOTS = _signs(MAX_SYMBOLS * len(PILOT_BINS), 100).reshape(MAX_SYMBOLS, -1).astype(np.complex64)
PILOTS[:TRAINING_SYMBOLS] = TRAINING[:, PILOT_BINS]
