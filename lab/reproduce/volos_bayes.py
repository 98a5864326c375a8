"""Volos's trade-off between the size of a Bayes classifier and the rate that it reaches.

Each classifier is given every cell's exact PSR, as after endless trials of all of them. In every
channel it then picks the fastest method with P(success) ≥ 0.9, and earns its rate × true PSR.
"""

import numpy as np

from cogradio.engine.link.knowledge.offsets import mode_numbers, order_numbers
from cogradio.engine.link.policies.bayes.classifiers import (
    FACTORS,
    SNRS,
    SPREAD_STEP_DB,
    SPREADS,
    Classifier,
)
from cogradio.engine.units import power_ratio
from cogradio.lab.reproduce import published
from cogradio.lab.reproduce.table import Table
from cogradio.lab.reproduce.volos_model import link_on

_THETA = 0.9


def trade_offs(antennas: int) -> Table:
    links = [
        [link_on(*_channel(antennas, step * SPREAD_STEP_DB), snr_db) for step in range(SPREADS)]
        for snr_db in range(SNRS)
    ]
    methods = links[0][0][0]
    truth = np.array([[psr for _, psr in row] for row in links])
    modes = mode_numbers(methods)
    orders = order_numbers(methods)
    rates = np.array([method.rate for method in methods])
    cells = modes, np.arange(SNRS)[:, None, None], np.arange(SPREADS)[:, None], orders
    passes = np.zeros((modes.max() + 1, SNRS, SPREADS, orders.max() + 1))
    passes[cells] = truth
    rows: list[dict[str, float | str | None]] = []
    for model in FACTORS:
        classifier = Classifier(model, np.array([passes, 1 - passes]))
        believed = classifier.psr(*cells)
        worth = np.where(believed >= _THETA, rates + believed / 1000, 0)
        earned = np.take_along_axis(rates * truth * (worth > 0), worth.argmax(axis=2)[..., None], 2)
        parameters, efficiency = published.BAYES_MODELS[model]
        rows.append(
            {
                "model": model,
                "parameters": classifier.parameters,
                "published parameters": parameters,
                "spectral efficiency": float(earned.mean()),
                "published efficiency": efficiency,
            }
        )
    return Table("bayes", "Bayes classifiers: size, and mean spectral efficiency at P ≥ 0.9", rows)


def _channel(antennas: int, spread_db: float) -> tuple[np.ndarray, np.ndarray]:
    """With eigenvalues evenly spaced in decibels, and the power of a mean Rayleigh channel; and a
    covariance with that spread at the transmitter."""
    eigenvalues = np.geomspace(1, power_ratio(-spread_db), antennas)
    eigenvalues *= antennas / eigenvalues.sum()
    return np.diag(np.sqrt(antennas * eigenvalues)), np.diag(eigenvalues.repeat(antennas))
