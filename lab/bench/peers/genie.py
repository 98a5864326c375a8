"""A receiver that is told the channel, the noise and the timing, and meets no clock offset."""

import numpy as np

from cogradio.flowgraphs.modem import sync
from cogradio.flowgraphs.modem.fec.coding import decode_block, is_intact
from cogradio.flowgraphs.modem.fft import demodulate_symbols
from cogradio.flowgraphs.modem.formats import BEAMFORMING, SISO, STBC, Format
from cogradio.flowgraphs.modem.framing import symbols_needed
from cogradio.flowgraphs.modem.mapping import demap
from cogradio.flowgraphs.modem.mimo import estimation
from cogradio.flowgraphs.modem.mimo.equaliser import detect_alamouti, detect_linear
from cogradio.flowgraphs.modem.numerology import BINS, PAYLOAD_START, PREFIX, SYNC_SAMPLES


def decodes(
    clean: np.ndarray, noise: np.ndarray, noise_power: float, start: int, form: Format
) -> bool:
    """Whether a standard frame from sample `start` of `clean` survives `noise`."""
    symbols = symbols_needed(form.standard_length, *form)

    def spectra(samples: np.ndarray) -> np.ndarray:
        grid = np.empty((len(samples), PAYLOAD_START + symbols, BINS), np.complex64)
        window = start + SYNC_SAMPLES + PREFIX - sync.WINDOW_ADVANCE
        demodulate_symbols(samples, window, 0.0, grid, 0, grid.shape[1])
        return grid

    channel = estimation.from_training(spectra(clean), 0)
    if form.mode in (SISO, BEAMFORMING):
        channel = estimation.merge_streams(channel)
    detect = detect_alamouti if form.mode == STBC else detect_linear
    points, snr = detect(
        spectra(clean + noise), PAYLOAD_START, symbols, channel, BINS * noise_power
    )
    soft = demap(points, snr, form.modulation)
    return is_intact(decode_block(soft, form.code, form.standard_length))
