"""The last seconds of a robot's way, held back until hindsight has settled their modes."""

import numpy as np

from swmpo_ros.modes.core.chain import LaggedSmoother
from swmpo_ros.support.arrays import Bools, Floats
from swmpo_ros.support.kernels import kernel
from swmpo_ros.terrain.strokes import Strokes

_LAG_STEPS = 25
# A mode is refuted where another explains this many steps better, by this log likelihood.
_TRIAL_STEPS, _REFUTING = 7, 3.0
_HELD_STEPS = _LAG_STEPS + _TRIAL_STEPS // 2


class Trail:
    """Returns a stroke for each step, `_LAG_STEPS` late."""

    def __init__(self, modes: int) -> None:
        self._smoother = LaggedSmoother(modes, _LAG_STEPS)
        self._path: Floats = np.full((_LAG_STEPS + 1, 2), np.nan)
        self._likelihood: Floats = np.zeros((_HELD_STEPS, modes))

    def update(self, positions: Floats, likelihood: Floats, hazards: Floats) -> Strokes:
        """Take (n, 2) positions, (n, modes) log likelihoods and (n,) hazards."""
        path = np.concatenate([self._path, positions])
        evidence = np.concatenate([self._likelihood, likelihood])
        self._path, self._likelihood = path[-len(self._path) :], evidence[-_HELD_STEPS:]
        posterior, count = self._smoother.update(likelihood, hazards), len(positions)
        return Strokes(path[: count + 1], posterior, _refuted(evidence, count))


@kernel
def _refuted(likelihood: Floats, count: int) -> Bools:
    refuted = np.empty((count, likelihood.shape[1]), np.bool_)
    for row in range(count):
        totals = likelihood[row : row + _TRIAL_STEPS].sum(axis=0)
        refuted[row] = totals < totals.max() - _REFUTING
    return refuted
