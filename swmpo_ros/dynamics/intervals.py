"""The 90% intervals of predicted motion."""

import numpy as np

from swmpo_ros.support.arrays import Bools, Floats, Ints

COVERAGE = 0.9
NORMAL_90 = 1.645
"""The half-width, in standard deviations, that gives a Gaussian this coverage."""
# Each outcome moves the widths' logarithm by about this much, at a horizon of 20 steps or less.
_RATE, _RATE_HORIZON = 0.04, 20
# Another day is never quite like the driving that was held out of training.
_FIRST = np.log(1.2)
_WIDEST, _NARROWEST = np.log(8.0), np.log(0.4)


def half_widths(motion: Floats, variance: Floats, scale: Floats, step: float) -> Floats:
    """Return (horizon, 3) half-widths, from the members' noise and their disagreement.

    Takes the members' (horizon, 3, members) motion and variances, and `Ensemble.interval_scale`.
    """
    noise = np.cumsum(np.cumsum(variance.mean(axis=2), axis=0), axis=0) * step**2
    # An error of heading swings the position about the start.
    noise[:, :2] += noise[:, 2:] * motion.mean(axis=2)[:, 1::-1] ** 2 / 3
    scale = scale[np.minimum(np.arange(len(motion)), len(scale) - 1)]
    return scale * np.sqrt(noise + motion.var(axis=2))


def widening(rows: Ints, ratios: Floats, moving: Bools, horizon: int, every: int) -> Floats:
    """Return (n, 3) factors that keep the coverage at 90% on the day's own ground.

    `ratios` holds each prediction's final errors over its half-widths. Only those that have come
    due move a factor: this is adaptive conformal inference (Gibbs and Candès, 2021).
    """
    rate = _RATE * min(every, _RATE_HORIZON) * min(1.0, _RATE_HORIZON / horizon)
    factors, level, due = np.ones_like(ratios), np.full(3, _FIRST), 0
    judged = moving & np.isfinite(ratios).all(axis=1)
    for index, row in enumerate(rows):
        while rows[due] + horizon <= row:
            if judged[due]:
                missed = ratios[due] > np.exp(level)
                level = np.clip(level + rate * (missed - (1.0 - COVERAGE)), _NARROWEST, _WIDEST)
            due += 1
        factors[index] = np.exp(level)
    return factors
