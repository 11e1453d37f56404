"""The sticky Markov chain of modes: each step, with probability `hazard`, a mode is drawn anew."""

import numpy as np

from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.kernels import kernel

HAZARD = 0.01
FREE = -1
_RULED_OUT = 50.0


def smooth(likelihood: Floats, starts: Bools, hazard: float = HAZARD) -> tuple[Floats, float]:
    """Return the (n, modes) posterior given all log likelihoods, and the log evidence."""
    modes = likelihood.shape[1]
    hazards = np.where(starts, 1.0, hazard)
    posterior, evidence = _forward(
        np.ascontiguousarray(likelihood, float), hazards, np.full(modes, 1.0 / modes)
    )
    _backward(posterior, hazards)
    return posterior, evidence


def anchored(likelihood: Floats, anchors: Ints | None) -> Floats:
    """Rule out all modes but its anchor for each row whose (n,) anchor is not `FREE`."""
    if anchors is None:
        return likelihood
    allowed = (anchors[:, None] == np.arange(likelihood.shape[1])) | (anchors[:, None] == FREE)
    return np.where(allowed, likelihood, likelihood.min(axis=1, keepdims=True) - _RULED_OUT)


class LaggedSmoother:
    """Streams the posterior of the row `lag` steps back, which no longer trails the changes."""

    def __init__(self, modes: int, lag: int) -> None:
        self._recent: Floats = np.full((lag, modes), 1.0 / modes)
        self._hazards: Floats = np.ones(lag)

    def update(self, likelihood: Floats, hazards: Floats) -> Floats:
        """Take (n, modes) log likelihoods and (n,) hazards; return (n, modes) posteriors."""
        lag = len(self._recent)
        filtered = np.concatenate(
            [self._recent, _forward(likelihood, hazards, self._recent[-1])[0]]
        )
        hazards = np.concatenate([self._hazards, hazards])
        self._recent, self._hazards = filtered[-lag:], hazards[-lag:]
        return _look_back(filtered, hazards, lag)


@kernel
def _forward(likelihood: Floats, hazards: Floats, belief: Floats) -> tuple[Floats, float]:
    count, modes = likelihood.shape
    filtered, evidence = np.empty((count, modes)), 0.0
    for row in range(count):
        best, total = likelihood[row].max(), 0.0
        for mode in range(modes):
            before = filtered[row - 1, mode] if row else belief[mode]
            expected = before * (1.0 - hazards[row]) + hazards[row] / modes
            filtered[row, mode] = expected * np.exp(likelihood[row, mode] - best)
            total += filtered[row, mode]
        for mode in range(modes):
            filtered[row, mode] /= total
        evidence += np.log(total) + best
    return filtered, evidence


@kernel
def _backward(belief: Floats, hazards: Floats) -> None:
    count, modes = belief.shape
    ratio = np.empty(modes)
    for row in range(count - 2, -1, -1):
        stay, jump = 1.0 - hazards[row + 1], hazards[row + 1] / modes
        for mode in range(modes):
            ratio[mode] = belief[row + 1, mode] / (belief[row, mode] * stay + jump)
        jumped = jump * ratio.sum()
        for mode in range(modes):
            belief[row, mode] *= ratio[mode] * stay + jumped


@kernel
def _look_back(filtered: Floats, hazards: Floats, lag: int) -> Floats:
    smoothed = np.empty((len(filtered) - lag, filtered.shape[1]))
    for row in range(len(smoothed)):
        window = filtered[row : row + lag + 1].copy()
        _backward(window, hazards[row:])
        smoothed[row] = window[0]
    return smoothed
