"""Volos's experiment: 66 methods whose PSR comes from error bounds, on a channel that holds still.

He does not list his MCS, antennas or packet length. Here they are the modem's 22 MCS, each with its
code's free distance as gain, and packets of 1,000 symbols.
"""

from typing import NamedTuple

import numpy as np

from cogradio.daemon.config.plugins import LINK
from cogradio.engine import error_bounds
from cogradio.engine.fading import correlating
from cogradio.engine.link.adaptation import LinkAdaptation
from cogradio.engine.link.settings import LinkSettings
from cogradio.engine.units import power_ratio
from cogradio.engine.vocabulary import FrameResult, Method
from cogradio.flowgraphs.modem.formats import MCS, Format

_PACKET_SYMBOLS = 1000
_FREE_DISTANCES = {
    "1/8": 40, "1/6": 30, "1/4": 20, "1/3": 14, "1/2": 10, "3/5": 7, "2/3": 6, "3/4": 5, "5/6": 4,
    "7/8": 3, "uncoded": 1,
}  # fmt: skip


class Trials(NamedTuple):
    """Holds the return of each trial in one run, and the best method's expected return."""

    returns: np.ndarray  # of each trial: its rate, or 0
    optimal: float  # the best method's rate × PSR


def draw_link(
    antennas: int, snr_db: float, correlation: float, rng: np.random.Generator
) -> tuple[list[Method], list[float]]:
    """The methods, and the PSR of each on one random channel."""
    root = correlating(antennas, correlation)
    channel = root @ (rng.normal(size=(antennas, antennas, 2)) @ [1, 1j] / np.sqrt(2)) @ root
    return link_on(channel, np.kron(root @ root, root @ root), snr_db)


def link_on(
    channel: np.ndarray, covariance: np.ndarray, snr_db: float
) -> tuple[list[Method], list[float]]:
    antennas = len(channel)
    snr = power_ratio(snr_db)
    strongest = float(np.linalg.norm(channel, 2) ** 2)
    methods = []
    psr = []
    for order, (modulation, code) in enumerate(MCS):
        form = Format.named(f"siso-{modulation}-{code}")
        gain = _FREE_DISTANCES[code]
        points = 4 ** (form.modulation + 1)
        for mode, streams, error in (
            ("beamforming", 1.0, error_bounds.qam_error(points, snr * strongest, gain)),
            (
                "stbc",
                error_bounds.stbc_rate(antennas),
                error_bounds.stbc_error(points, snr, covariance, antennas, gain),
            ),
            ("vblast", antennas, error_bounds.vblast_error(points, snr, channel, gain)),
        ):
            methods.append(
                Method(f"{mode}-{modulation}-{code}", mode, float(form.rate) * streams, order)
            )
            psr.append((1 - error) ** _PACKET_SYMBOLS)
    return methods, psr


def run_trials(
    settings: LinkSettings, antennas: int, snr_db: float, correlation: float, trials: int, seed: int
) -> Trials:
    rng = np.random.default_rng([seed, round(snr_db) + 1000])
    methods, psr = draw_link(antennas, snr_db, correlation, rng)
    link = LinkAdaptation(LINK.load(settings.policy), settings, methods, rng)
    returns = np.zeros(trials)
    for trial in range(trials):
        (method,) = link.decide(trial, 0.0, [0])
        passed = rng.random() < psr[method]
        link.learn(FrameResult(trial, 0.0, trial, 0, method, 0, "ack" if passed else "nack"))
        returns[trial] = methods[method].rate * passed
    optimal = max(method.rate * chance for method, chance in zip(methods, psr, strict=True))
    return Trials(returns, optimal)
