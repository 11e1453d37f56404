"""Sudden changes on one side of the robot, which a Kalman filter would be slow to find.

A motor that weakens looks at first like ice, and on ice no gain can be measured. So a few such
changes run beside the kinds of ground, and one that keeps predicting better is adopted.
"""

import numpy as np

from swmpo_ros.slip.parameters import GAIN, GAIN_SPLIT, GRIP, GRIP_SPLIT, GROUND_NUMBERS
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.kernels import kernel

# These numbers outlast a change of kind, and every kind is tried with them.
LASTING = np.isin(np.arange(GROUND_NUMBERS), (GRIP_SPLIT, GAIN, GAIN_SPLIT))
# What a change must gain in weighted log likelihood on each step, for the step to count.
_ALLOWANCE = 0.5


def _one_sided(both: int, split: int, share: float, side: int) -> Floats:
    change = np.zeros(GROUND_NUMBERS)
    change[both], change[split] = np.log(share) / 2.0, side * np.log(share) / 2.0
    return change


# Changes of the coded ground: a weak motor, a slippery edge, and a firm one.
JUMPS = np.array(
    [
        _one_sided(*change, side)
        for change in (
            (GAIN, GAIN_SPLIT, 0.72),
            (GAIN, GAIN_SPLIT, 0.5),
            (GRIP, GRIP_SPLIT, 0.1),
            (GRIP, GRIP_SPLIT, 10.0),
        )
        for side in (-1, 1)
    ]
)
# The index of the change back to the kinds as they were trained.
UNDO = len(JUMPS)
# The score that proves each. Crossing onto other ground looks one-sided for a moment.
_ENOUGH = np.array([16.0] * len(JUMPS) + [2.0])


@kernel
def proven(scores: Floats, gains: Floats) -> int:
    """Add a step's gains of likelihood to the scores (CUSUM); return the proven change, or -1."""
    best = -1
    for index in range(len(scores)):
        scores[index] = max(scores[index] + gains[index] - _ALLOWANCE, 0.0)
        if scores[index] > _ENOUGH[index] and (best < 0 or scores[index] > scores[best]):
            best = index
    if best >= 0:
        for index in range(len(scores)):
            scores[index] = 0.0
    return best
