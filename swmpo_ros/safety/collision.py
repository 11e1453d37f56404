"""The time-to-collision check. It shares no code with the planner's costs."""

import math

import numpy as np

from swmpo_ros.perception.movers import Movers
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Floats, Points

# From one check to the next, and from a stop being sent to the base acting on it.
REACTION_S = 0.2
_SPACING_M = 0.08
_CLOSER_M = 0.002
# A robot that is already near a wall at its side may creep along it, this much nearer at most.
_ALONGSIDE_M, _LEAST_SIDE_GAP_M = 0.015, 0.02


def on_collision_course(
    things: Points | Movers,
    motion: tuple[float, float],
    robot: Robot,
    *,
    age: float,
    horizon: float,
    margin: float,
    side_margin: float = math.inf,
) -> bool:
    """Say whether moving at (v, w) closes to within `margin` of things as they lay `age` s ago.

    What lies beside the robot may come as near as `side_margin`.
    It looks `horizon` seconds ahead, or as far as the robot needs to stop if that is farther.
    A stop straightens the path, so it is called for only if the arc and that path both close in:
    where only the arc does there is still time, and where only the other does a stop is harmful.
    """
    v, w = motion
    if not isinstance(things, Movers):
        things = Movers(things, np.zeros(len(things), complex))
    duration = age + max(horizon, REACTION_S + abs(v) / (2 * robot.max_deceleration))
    closing = abs(v) + np.abs(things.velocities)
    near = np.abs(things.points) < closing * duration + robot.outline.radius + margin
    if not near.any():
        return False
    points, velocities = things.points[near], things.velocities[near]
    limits = _least_gaps(points, robot, margin)
    samples = 1 + int((closing[near].max() + abs(w) * robot.outline.radius) * duration / _SPACING_M)
    interval = duration / samples
    times = interval * np.arange(1, samples + 1)
    later = points + times[:, None] * velocities
    turn_ends = age + REACTION_S + abs(w) / (2 * robot.max_turn_acceleration)
    for turning in (duration, turn_ends):
        heading = w * np.minimum(times - interval / 2, turning)
        position = np.cumsum(v * interval * np.exp(1j * heading))
        facing = np.exp(1j * w * np.minimum(times, turning))
        seen = (later - position[:, None]) / facing[:, None]
        aside = np.maximum(seen.imag - robot.outline.left, -seen.imag - robot.outline.right)
        if not ((robot.outline.clearances(seen) < limits) & (aside < side_margin)).any():
            return False
    return True


def _least_gaps(points: Points, robot: Robot, margin: float) -> Floats:
    """What is already inside the margin may be left behind, or passed if it is to one side."""
    gaps = robot.outline.clearances(points)
    limits = np.minimum(gaps - _CLOSER_M, margin)
    for side in (points.imag - robot.outline.left, -points.imag - robot.outline.right):
        beside = side > _LEAST_SIDE_GAP_M
        nearest = gaps[beside].min(initial=margin)
        if nearest < margin:
            allowed = max(nearest - _ALONGSIDE_M, _LEAST_SIDE_GAP_M)
            limits[beside] = np.minimum(limits[beside], allowed)
    return limits
