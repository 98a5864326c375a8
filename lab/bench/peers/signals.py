"""The frames, and the air between them, that the modem's benchmarks share."""

import numpy as np

from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.receiver import DataFrame, Frame
from cogradio.flowgraphs.modem.transmitter import data_frame
from cogradio.flowgraphs.sim.propagation import noise

LIKE_FORMAT = Format.named("siso-qpsk-uncoded")  # the one that both peers have too
LIKE_LENGTHS = (64, LIKE_FORMAT.standard_length, 1500, 3000)
MCS_RANGE = ("qpsk-1/8", "16qam-3/4", "256qam-7/8", "256qam-uncoded")
GAP_SAMPLES = 400  # ofdm_rx loses frames that follow more closely

_SNR = 10**4.5
_OFFSET = 0.01  # radians per sample


def our_frames(payloads: list[bytes]) -> list[np.ndarray]:
    header = DataHeader(1, 2, 0, 0, *LIKE_FORMAT, len(payloads[0]))
    return [data_frame(header, payload, 1)[0] for payload in payloads]


def on_air(frames: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """Samples [antenna, time] of frames, each after a gap, with noise and a carrier offset."""
    gap = (0, 0), (GAP_SAMPLES, 0)
    stream = np.hstack([np.pad(np.atleast_2d(frame / frame.std()), gap) for frame in frames])
    stream = stream * np.exp(1j * _OFFSET * np.arange(stream.shape[1]))
    return (stream + noise(len(stream), stream.shape[1], 1 / _SNR, rng)).astype(np.complex64)


def count_intact(frames: list[Frame]) -> int:
    return sum(isinstance(frame, DataFrame) and frame.intact for frame in frames)
