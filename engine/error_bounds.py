"""The symbol error bounds of Volos's simulation model, after Proakis and Paulraj, for up to 4×4.

`snr` is the total symbol SNR γ_s as a ratio, and `gain` the code's gain g_c.
"""

import math

import numpy as np

MAX_ANTENNAS = 4


def q_function(x: float) -> float:
    return math.erfc(x / math.sqrt(2)) / 2


def psk_error(points: int, snr: float, gain: float = 1.0, tx: int = 1, rx: int = 1) -> float:
    """2 Q(√(2 γ_s g_c M_r / N_t) sin(π / M))."""
    return min(
        2 * q_function(math.sqrt(2 * snr * gain * rx / tx) * math.sin(math.pi / points)), 1.0
    )


def qam_error(points: int, snr: float, gain: float = 1.0, tx: int = 1, rx: int = 1) -> float:
    """Exact for square constellations, and an upper bound for an odd number of bits."""
    tail = q_function(math.sqrt(3 / (points - 1) * snr * gain * rx / tx))
    edge = 1 - points**-0.5 if math.log2(points) % 2 == 0 else 1.0
    return 1 - (1 - 2 * edge * tail) ** 2


def qam_geometry(points: int) -> tuple[int, float]:
    """M_n, the most nearest neighbours of a point, and d_min² at unit mean energy."""
    return (2 if points == 4 else 4), 6 / (points - 1)


def mrc_error(points: int, snr: float, covariance: np.ndarray, tx: int, gain: float = 1.0) -> float:
    """M_n ∏ 1 / (1 + γ_s g_c d_min² λ_i / 4 N_t), over the eigenvalues of E[vec(H) vec(H)ᴴ]."""
    neighbours, distance = qam_geometry(points)
    terms = 1 + snr * gain * distance / (4 * tx) * np.linalg.eigvalsh(covariance)
    return min(neighbours / float(terms.prod()), 1.0)


def stbc_rate(tx: int) -> float:
    """Of the best complex orthogonal design."""
    if not 1 <= tx <= MAX_ANTENNAS:
        raise ValueError(f"there are designs for 1 to {MAX_ANTENNAS} antennas, not {tx}")
    return 1.0 if tx <= 2 else 0.75


def stbc_error(
    points: int, snr: float, covariance: np.ndarray, tx: int, gain: float = 1.0
) -> float:
    """As MRC, with γ_s scaled by the code's rate."""
    return mrc_error(points, stbc_rate(tx) * snr, covariance, tx, gain)


def vblast_error(points: int, snr: float, channel: np.ndarray, gain: float = 1.0) -> float:
    """M_n (γ_s g_c d_min² λ_min / 2 N_t)^−(M_r − N_t + 1), for a channel [receive, transmit]."""
    rx, tx = channel.shape
    if rx < tx:
        raise ValueError(f"{tx} streams need as many receive antennas, not {rx}")
    neighbours, distance = qam_geometry(points)
    weakest = np.linalg.svd(channel, compute_uv=False)[-1] ** 2
    return min(
        neighbours / float(snr * gain * distance * weakest / (2 * tx) + 1e-30) ** (rx - tx + 1), 1.0
    )
