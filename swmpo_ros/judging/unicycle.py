"""A unicycle with gains, a delay and a lag fitted to the poses: what a model has to beat."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares

from swmpo_ros.logs.planar import command_of, observed_motion, velocity_of
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.slip.fit.course import HORIZON, MISS_WEIGHTS
from swmpo_ros.support.arrays import Floats, Ints

_FIRST, _LEAST, _MOST = np.repeat([[1, 1, 0.5, 0.5], [0, 0, 0.01, 0], [3, 12, 1, 1]], 2, axis=1)
_USUAL_MISS = 0.1


@dataclass(frozen=True)
class FittedUnicycle:
    """Forecasts causally, as a model does."""

    numbers: Floats
    """(8,) in pairs, for speed and turning: the gain, the delay in steps, the share of the gap
    that a step closes, and the share of the first velocity that comes from the twist."""

    @staticmethod
    def fit(steps: Steps, rows: Ints) -> "FittedUnicycle":
        """Fit to the poses `HORIZON` steps after these rows."""
        outcomes = observed_motion(steps, rows, HORIZON)[:, -1]

        def misses(numbers: Floats) -> Floats:
            said = FittedUnicycle(numbers).forecast(steps, rows)[:, -1]
            return ((said - outcomes) * MISS_WEIGHTS).ravel()

        best = least_squares(
            misses, _FIRST, bounds=(_LEAST, _MOST), loss="soft_l1", f_scale=_USUAL_MISS
        )
        return FittedUnicycle(best.x)

    def forecast(self, steps: Steps, rows: Ints) -> Floats:
        """Return (n, HORIZON, 3) dx, dy and dyaw from each row."""
        gain, delay, closing, believing = self.numbers.reshape(4, 2)
        index, commands = np.arange(len(steps)), command_of(steps)
        late = [np.interp(index - delay[axis], index, commands[:, axis]) for axis in range(2)]
        wanted, twist = gain * np.column_stack(late), velocity_of(steps)[:, [0, 2]]
        velocity, means = twist[np.maximum(rows - HORIZON, 0)], []
        for step in range(1 - HORIZON, 1 + HORIZON):
            at, before = np.maximum(rows + step, 0), velocity
            velocity = velocity + closing * (wanted[at] - velocity)
            if step <= 0:
                velocity = velocity + believing * (twist[at] - velocity)
            else:
                means.append((before + velocity) / 2.0)
        return travelled(np.stack(means, axis=1))


def travelled(velocities: Floats) -> Floats:
    """Turn each step's (n, steps, 2) mean speed and turn rate into (n, steps, 3) dx, dy, dyaw."""
    speed, turn = np.moveaxis(velocities * DEFAULT_STEP_S, 2, 0)
    yaw = np.cumsum(turn, axis=1)
    moved = np.cumsum(speed * np.exp(1j * (yaw - turn / 2.0)), axis=1)
    return np.dstack([moved.real, moved.imag, yaw])
