"""Telling the user why the `file` radio found no frames in its recording."""

import numpy as np

from cogradio.flowgraphs.iq.file import IqFile
from cogradio.flowgraphs.iq.recording import open_sigmf
from cogradio.flowgraphs.modem.correction import decode
from cogradio.flowgraphs.modem.diagnosis import EXCERPT_SAMPLES, diagnose
from cogradio.flowgraphs.modem.formats import SISO, VBLAST
from cogradio.flowgraphs.modem.receiver import DataFrame
from cogradio.flowgraphs.radio.setup import RadioSetup

_STRONGEST = 3  # excerpts
_SPREAD = 3  # more, evenly spaced, in case a stronger signal has taken those
_SURVEYED = 2048  # stretches of a long recording, evenly spaced
_BLOCK = 1024


def no_frames_notice(setup: RadioSetup, radio_time_s: float) -> str:
    """For a run on `radio.input` that lasted `radio_time_s` and reported no frame."""
    assert setup.source
    file = open_sigmf(setup.source)
    with file.stream:
        played = min(round(radio_time_s * setup.device.sample_rate), file.count)
        excerpts = _excerpts(file, played)
    where = setup.source.name
    if played < file.count:
        where = f"the first {radio_time_s:.3g} s of {where}"
    causes = [finding.message for finding in diagnose(excerpts, setup.device.sample_rate)]
    return f"no frames in {where}; {'; also, '.join(causes) or _why_unreported(excerpts, setup)}"


def _excerpts(file: IqFile, count: int) -> list[np.ndarray]:
    """The most telling pieces of the first `count` samples."""
    if count <= 2 * EXCERPT_SAMPLES:
        return [file.read(0, count)]
    last = count - EXCERPT_SAMPLES
    stretches = min(count // EXCERPT_SAMPLES + 1, _SURVEYED)
    peaks = [_peak(file, start) for start in np.linspace(0, last, stretches, dtype=int)]
    # A burst's strongest part may come long after its start, where the header is.
    strongest = [at - EXCERPT_SAMPLES // 2 for _, at in sorted(peaks, reverse=True)[:_STRONGEST]]
    starts = np.clip([*strongest, *np.linspace(0, last, _SPREAD, dtype=int)], 0, last)
    return [file.read(start, EXCERPT_SAMPLES) for start in dict.fromkeys(starts.tolist())]


def _peak(file: IqFile, start: int) -> tuple[float, int]:
    """The level and the position of the strongest block in the stretch from `start`."""
    blocks = abs(file.read(start, EXCERPT_SAMPLES)).reshape(file.antennas, -1, _BLOCK)
    levels = blocks.mean(axis=(0, 2), dtype=float)
    return float(levels.max()), start + _BLOCK * int(levels.argmax())


def _why_unreported(excerpts: list[np.ndarray], setup: RadioSetup) -> str:
    """The receiver does find frames, so the radio has left them out."""
    frames = [frame for samples in excerpts for frame in decode(samples)]
    headers = [frame.header for frame in frames if isinstance(frame, DataFrame)]
    if not headers:
        return "it holds only feedback frames: record what the other node sends"
    form = headers[0].format
    if form.name in (method.name for method in setup.capabilities.methods):
        return "the samples end in the middle of the first frame"
    if form.mode == VBLAST and setup.device.antennas[1] == 1:
        remedy = "record them with two antennas"
    elif form.mode != SISO and setup.device.antennas[0] == 1:
        remedy = f"set radio.antennas to 2x{setup.device.antennas[1]}"
    else:
        remedy = "send one that 'cogradio methods' lists"
    return f"its frames use the method {form.name}, which this radio does not have: {remedy}"
