"""Recursive least squares, for each horizon: the coming change in each series, from features."""

import numpy as np

from cogradio.engine.simd.jit import Arrays, kernel

HORIZONS = np.array([1, 2, 3, 4, 5, 6, 7, 8, 10, 12, 16, 24, 40, 64])  # slots
_WEIGHT_VARIANCE = 0.01  # the prior, whose mean says that nothing will change
_WEIGHT_RETENTION = 1 - 1 / 3000
_ERROR_RETENTION = 1 - 1 / 50
_LEAST_VARIANCE = 0.02
_FIRST_VARIANCE = 0.3


def untrained(series: int, features: int) -> Arrays:
    """By horizon: weights, their covariance, and each series' squared errors with their count."""
    return (
        np.zeros((len(HORIZONS), series, features)),
        np.tile(_WEIGHT_VARIANCE * np.eye(features), (len(HORIZONS), 1, 1)),
        np.zeros((len(HORIZONS), series, 2)),
    )


@kernel
def foresee(
    predictors: Arrays, horizon: int, series: int, features: np.ndarray
) -> tuple[float, float]:
    """The change in dB, and its variance."""
    weights, _, errors = predictors
    change = 0.0
    for n in range(len(features)):
        change += weights[horizon, series, n] * features[n]
    prior = _FIRST_VARIANCE * min(HORIZONS[horizon], 12)
    variance = (errors[horizon, series, 0] + prior) / (errors[horizon, series, 1] + 1)
    return min(max(change, -20.0), 20.0), max(variance, _LEAST_VARIANCE)


@kernel
def train(predictors: Arrays, horizon: int, features: np.ndarray, changes: np.ndarray) -> None:
    """`changes` are those that came, and are overwritten."""
    weights = predictors[0][horizon]
    covariance = predictors[1][horizon]
    errors = predictors[2][horizon]
    size = len(features)
    modes = len(changes) - 1
    noise = 0.0
    for series in range(len(changes)):
        change, variance = foresee(predictors, horizon, series, features)
        changes[series] -= change
        square = changes[series] ** 2
        noise += max(variance, square / 4) / modes * (series < modes)  # an outlier counts less
        errors[series, 0] = _ERROR_RETENTION * errors[series, 0] + min(square, 12 * variance)
        errors[series, 1] = _ERROR_RETENTION * errors[series, 1] + 1

    gain = np.empty(size)
    spread = noise
    trace = 0.0
    for row in range(size):
        product = 0.0
        for n in range(size):
            product += covariance[row, n] * features[n]
        gain[row] = product
        spread += product * features[row]
        trace += covariance[row, row]
    for series in range(len(changes)):
        step = changes[series] / spread
        for n in range(size):
            weights[series, n] += gain[n] * step
    # Forgetting stops at the prior, or a still channel would leave the weights free to run wild.
    growth = 1 / _WEIGHT_RETENTION if trace < size * _WEIGHT_VARIANCE else 1.0
    for n in range(size):
        gain[n] /= np.sqrt(spread)
    for row in range(size):
        step = gain[row]
        for n in range(size):
            covariance[row, n] = (covariance[row, n] - step * gain[n]) * growth
