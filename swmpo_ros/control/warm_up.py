"""Runs every compiled kernel once on a made-up scene, since a first call can take seconds."""

from dataclasses import replace

import numpy as np

from swmpo_ros.control.leg import Leg
from swmpo_ros.control.planner import Planner
from swmpo_ros.control.sampling import Bounds
from swmpo_ros.control.scene import Scene, field_of
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.inputs import ramp_limits
from swmpo_ros.dynamics.model import Model
from swmpo_ros.logs.steps import IMU_SAMPLES_PER_STEP, Steps
from swmpo_ros.perception.movers import Movers
from swmpo_ros.robot import Robot

_STEPS = 4
# Some costs run on slippery ground only.
_ICY_GRIP = 0.5


def warm_up(planner: Planner, model: Model | None, robot: Robot) -> None:
    """Plan once, from an estimator that is then thrown away."""
    estimator = Estimator(model)
    first = np.arange(_STEPS) == 0
    still = Steps(
        np.arange(_STEPS) * estimator.step,
        np.zeros((_STEPS, 2)),
        np.zeros((_STEPS, 6)),
        np.zeros((_STEPS, 6)),
        np.zeros((_STEPS, IMU_SAMPLES_PER_STEP, 6)),
        ~first,
        first,
    )
    for row in range(_STEPS):
        estimator.update(still[row : row + 1])
        start = estimator.start(np.zeros((1, 2)))
    assert start is not None
    point, origin = np.ones(1, complex), np.zeros(2)
    field = field_of(point, 2.0, 1.0)
    scene = Scene(field, field, field, Movers(point, point))
    leg = Leg(np.array([[0.5, 0.0]]), 0.0, tracked=False)
    leg.update(origin, estimator.step, robot.max_speed)
    span, zero = np.array([[-1, 1], [-1, 1]], np.float32), np.zeros(2, np.float32)
    bounds = Bounds(zero, span, ramp_limits(robot, estimator.step), zero)
    grip = replace(planner.grip(start), present=_ICY_GRIP, weakest=0.0)
    planner.plan(start, leg.guide(origin, 1.0), scene, grip, bounds)
    planner.reset()
