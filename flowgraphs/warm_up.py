"""Load every kernel before the clock starts, compiling it if this machine never has."""

import numpy as np

from cogradio.flowgraphs.air.propagation import add_burst, noise
from cogradio.flowgraphs.modem.formats import Format
from cogradio.flowgraphs.modem.header import DataHeader
from cogradio.flowgraphs.modem.numerology import STANDARD_FRAME_SAMPLES
from cogradio.flowgraphs.modem.receiver import Receiver
from cogradio.flowgraphs.modem.transmitter import data_frame


def warm_up() -> None:
    burst = data_frame(DataHeader(0, 0, 0, 0, *Format.named("siso-qpsk-1/2"), 1), b"\0", 1)
    samples = noise(1, STANDARD_FRAME_SAMPLES, 1e-6, np.random.default_rng(0))
    add_burst(samples, burst, np.ones((1, 1, 1), np.complex64), 0.0, 0.0, 0.0, 0.0)
    Receiver(1).push(samples)
