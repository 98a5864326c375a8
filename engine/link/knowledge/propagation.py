"""Knowledge propagation: what other methods and other channels say about this one.

A method does at least as well as a frailer one of its mode, and as it does itself on a worse
channel. So the record of such harder cases sets a floor under its success rate, and the record of
easier cases a ceiling. Failures are borrowed along with successes: successes alone would flatter a
method wherever the last SNR says little about the next frame.
"""

import numpy as np

from cogradio.engine.simd.jit import kernel

_SURENESS = 1.5  # standard deviations, for comparing one pool of trials with another


@kernel
def _bound(successes: float, failures: float, side: int) -> float:
    """Wilson's lower bound for side 1, and minus his upper bound for side −1: more is tighter."""
    trials = successes + failures + 1e-9
    z = _SURENESS
    margin = z * np.sqrt(successes * failures / trials + z * z / 4)
    return (side * (successes + z * z / 2) - margin) / (trials + z * z)


@kernel
def pool(
    counts: np.ndarray, contexts: np.ndarray, modes: np.ndarray, ladder: np.ndarray, side: int
) -> np.ndarray:
    """Each method's own (successes, failures), with those borrowed for the tightest bound.

    Side 1 gives the floor and side −1 the ceiling. `counts` is [method, context, 2], where context
    0 is "SNR unknown" and the rest rise with SNR. `ladder` lists the methods mode by mode, from the
    frailest down.
    """
    pools = np.empty((len(counts), 2))
    carried = (0.0, 0.0)
    last_mode = -1
    for method in ladder[::side]:
        context = contexts[method]
        own = counts[method, context, 0], counts[method, context, 1]
        best = own
        tightest = _bound(own[0], own[1], side)
        # A method's own record overrules a neighbour's that it flatly contradicts.
        limit = -_bound(own[0], own[1], -side)

        successes = 0.0
        failures = 0.0
        other = context - side
        while context > 0 and 0 < other < counts.shape[1]:
            if counts[method, other, 0] + counts[method, other, 1] > 0:
                successes += counts[method, other, 0]
                failures += counts[method, other, 1]
                bound = _bound(own[0] + successes, own[1] + failures, side)
                if bound > tightest and _bound(successes, failures, side) <= limit:
                    best = (own[0] + successes, own[1] + failures)
                    tightest = bound
            other -= side

        if modes[method] == last_mode and _bound(carried[0], carried[1], side) <= limit:
            joined = best[0] + carried[0], best[1] + carried[1]
            if _bound(joined[0], joined[1], side) > tightest:
                best = joined
        pools[method, 0], pools[method, 1] = best
        carried = best
        last_mode = modes[method]
    return pools
