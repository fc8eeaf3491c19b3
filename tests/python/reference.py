"""The discrepancies by their definitions, in NumPy."""

import numpy as np

PROFILES = {
    "energy": lambda t: -t,
    "gaussian": lambda t: np.exp(-t * t / 2),
    "imq": lambda t: 1 / np.sqrt(1 + t * t),
    "laplace": lambda t: np.exp(-t),
    "matern32": lambda t: (1 + 3**0.5 * t) * np.exp(-(3**0.5) * t),
    "matern52": lambda t: (1 + 5**0.5 * t + 5 * t * t / 3) * np.exp(-(5**0.5) * t),
}


def distances(x, y):
    return np.linalg.norm(x[:, None] - y, axis=-1)


def shares(weights, points):
    return np.full(len(points), 1 / len(points)) if weights is None else weights / weights.sum()


def mmd(x, y, kernel="energy", bandwidth=1, a=None, b=None):
    z, w = np.r_[x, y], np.r_[shares(a, x), -shares(b, y)]
    return w @ PROFILES[kernel](distances(z, z) / bandwidth) @ w


def drmmd(x, y, kernel, bandwidth, a, b, lam):
    """(1 + λ)⟨f, (Σ + λ)⁻¹f⟩, in the span of the features of all the points."""
    z, w = np.r_[x, y], np.r_[shares(a, x), -shares(b, y)]
    gram = PROFILES[kernel](distances(z, z) / bandwidth)
    covariance = np.r_[np.zeros(len(x)), shares(b, y)][:, None] * gram
    return (1 + lam) * w @ gram @ np.linalg.solve(covariance + lam * np.eye(len(z)), w)


def slope(function, x, direction, spacing=1e-5):
    return (function(x + spacing * direction) - function(x - spacing * direction)) / (2 * spacing)
