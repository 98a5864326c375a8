"""Reordering octets by a table that repeats: puncturing, interleaving and deinterleaving."""

import numpy as np

from cogradio.engine.simd.jit import kernel


@kernel
def gather(source: np.ndarray, stride: int, picks: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` with source[picks], then source[stride + picks], and so on.

    `picks` has a multiple of eight entries. Eight octets in one store take half the time.
    """
    words = out[: len(out) // 8 * 8].view(np.uint64)
    per_lap = len(picks) // 8
    for lap, first in enumerate(range(0, len(words), per_lap)):
        base = np.uint64(lap * stride)
        for n in range(min(per_lap, len(words) - first)):
            word = np.uint64(0)
            for octet in range(8):
                word |= source[base + picks[np.uint64(8 * n + octet)]] << np.uint64(8 * octet)
            words[np.uint64(first + n)] = word
    for n in range(8 * len(words), len(out)):
        out[n] = source[n // len(picks) * stride + picks[n % len(picks)]]
