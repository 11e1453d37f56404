"""Get to the end, and face the right way there."""

import math

import numpy as np

from swmpo_ros.control.costs.batch import Batch
from swmpo_ros.dynamics.states import COS, SIN, X, Y
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.kernels import kernel

_HEADING_M_PER_RAD = np.float32(0.3)


def goal_cost(batch: Batch) -> Floats:
    """Charge for distance from the goal (the situations paper's Eq. 14) and, near it, heading."""
    guide, settings = batch.guide, batch.settings
    near = guide.arriving
    # A route's end pulls only over its last stretch, or the corners before it would be cut.
    if (guide.tracked or guide.detouring) and not near:
        return np.zeros(batch.mean_states.shape[2], np.float32)
    arrived = guide.arrived(settings.position_tolerance)
    yaw = guide.final_yaw if arrived and guide.final_yaw is not None else math.nan
    # Once there, the exact spot matters little; otherwise turning on it would never pay.
    slack = settings.position_tolerance / 2 if arrived else 0.0
    goal = np.array([*guide.points[-1], math.cos(yaw), math.sin(yaw), slack], np.float32)
    return np.float32(settings.goal_weight * batch.step * (4.0 if near else 1.0)) * _score(
        batch.mean_states, goal
    )


@kernel
def _score(states: Floats, goal: Floats) -> Floats:
    x, y, goal_cos, goal_sin, slack = goal
    cost = np.zeros(states.shape[2], np.float32)
    for row in range(1, len(states)):
        xs, ys, cos, sin = states[row, X], states[row, Y], states[row, COS], states[row, SIN]
        for lane in range(len(cost)):
            cost[lane] += max(np.sqrt((xs[lane] - x) ** 2 + (ys[lane] - y) ** 2), slack)
        if not np.isnan(goal_cos):
            for lane in range(len(cost)):
                chord = np.sqrt((cos[lane] - goal_cos) ** 2 + (sin[lane] - goal_sin) ** 2)
                cost[lane] += _HEADING_M_PER_RAD * chord
    return cost
