"""The energy detector as a block: samples in, a stream of readings out for each channel."""

import math
from collections.abc import Sequence

import numpy as np

from cogradio.engine.errors import InputError
from cogradio.engine.vocabulary import MAX_SENSING_SAMPLES
from cogradio.flowgraphs.grc.block import StreamReader
from cogradio.flowgraphs.modem.numerology import BINS
from cogradio.flowgraphs.sensing import detector
from cogradio.flowgraphs.sensing.band_plan import BandPlan

_MOST_OVERSAMPLING = 1024


class EnergyDetector(StreamReader):
    """Readings are in dB. White noise reads its mean power per sample in every channel."""

    def __init__(
        self,
        sample_rate: float,
        channels: Sequence[float] = (0.0,),
        bandwidth: float | None = None,
        samples: int = 4096,
        antennas: int = 1,
    ) -> None:
        """`channels` are offsets from the stream's centre, and each is `bandwidth` wide.

        `samples` go into a reading, rounded up to whole transforms.
        """
        bandwidth = bandwidth or sample_rate
        oversampling = _oversampling(sample_rate, bandwidth)
        reach = (sample_rate - bandwidth) / 2
        if not len(channels) or not all(abs(offset) <= reach for offset in channels):
            raise InputError(f"channels: expected offsets within ±{reach:g} Hz, not {channels}")
        if not 0 < samples <= MAX_SENSING_SAMPLES:
            raise InputError(f"samples: from 1 to {MAX_SENSING_SAMPLES}, not {samples}")
        size = BINS * oversampling
        step = math.ceil(samples / size) * size
        super().__init__("energy_detector", antennas, [np.float32] * len(channels), step)
        self._detector = detector.EnergyDetector(_OneLook(channels, bandwidth, oversampling))
        self._channels = range(len(channels))
        # Compile the kernel before the flowgraph's clock runs.
        self._detector.read_db(np.zeros((1, size), np.complex64), self._channels)

    def general_work(self, inputs: Sequence[np.ndarray], outputs: Sequence[np.ndarray]) -> int:
        step = self._step
        count = min(min(map(len, inputs)) // step, len(outputs[0]))
        pieces = [samples[: count * step] for samples in inputs]
        readings = self._detector.readings_db(pieces, self._channels, step)
        for output, column in zip(outputs, readings.T, strict=True):
            output[:count] = column
        self.gateway.consume_each(count * step)
        return count


class _OneLook(BandPlan):
    """The stream is tuned already, so every channel is seen from its centre."""

    def __init__(self, offsets_hz: Sequence[float], bandwidth: float, oversampling: int) -> None:
        super().__init__(offsets_hz, bandwidth, oversampling)
        self.centres_hz = [0.0]
        self.look_of = [0] * len(offsets_hz)


def _oversampling(sample_rate: float, bandwidth: float) -> int:
    if not (0 < sample_rate < math.inf and 0 < bandwidth < math.inf):
        raise InputError("the sample rate and the bandwidth must be above 0")
    factor = min(2 ** max(round(math.log2(sample_rate / bandwidth)), 0), _MOST_OVERSAMPLING)
    if not math.isclose(factor * bandwidth, sample_rate, rel_tol=1e-6):
        raise InputError(
            "bandwidth: expected the sample rate over a power of two; the nearest is"
            f" {sample_rate / factor:g} Hz"
        )
    return factor
