"""PSR curves to start from, for radios that publish none."""

import math
from collections.abc import Sequence

from cogradio.engine.vocabulary import Curve, Method

_GAP_DB, _WIDTH_DB = 4.0, 0.5  # of a practical code from Shannon's bound


def shannon_curves(methods: Sequence[Method]) -> list[Curve]:
    """A mode whose top rate is twice another's is taken to send two streams."""
    top = {
        mode: max(each.rate for each in methods if each.mode == mode)
        for mode in {each.mode for each in methods}
    }
    streams = {mode: round(rate / min(top.values())) for mode, rate in top.items()}
    per_stream = (min(method.rate / streams[method.mode], 16) for method in methods)
    return [Curve(10 * math.log10(2**rate - 1 + 1e-3) + _GAP_DB, _WIDTH_DB) for rate in per_stream]


def curves_of(methods: Sequence[Method]) -> list[Curve]:
    return [
        method.curve or guess
        for method, guess in zip(methods, shannon_curves(methods), strict=True)
    ]
