"""A drive that is recorded and then replayed, so that planners are timed with no Gazebo between."""

import time
from collections.abc import Iterator

import numpy as np

from swmpo_ros.control.controller import Controller
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.episode import ROBOT
from swmpo_ros.learning.loop import Loop
from swmpo_ros.logs.steps import Steps
from swmpo_ros.perception.scans import perceive_scan
from swmpo_ros.sim.simulator import Frame, Simulator
from swmpo_ros.sim.worlds import make_world
from swmpo_ros.support.arrays import Floats

_SEED = 7

Recording = list[tuple[Steps, Frame]]


def recorded(model: Model | None, count: int) -> tuple[Floats, Recording]:
    """Drive so many steps of laps of the patchwork; return the route and what was sensed."""
    world, recording = make_world("patchwork", _SEED), []
    route = np.vstack([world.route] * 4)
    with Simulator(world, seed=_SEED) as simulator:
        loop = Loop(simulator, Estimator(model), ROBOT, ControlSettings())
        loop.controller.follow(route)
        for _ in range(count):
            recording.append((loop.steps, simulator.frame))
            loop.decide()
            loop.move()
            loop.sense()
    return route, recording


def replayed(model: Model | None, route: Floats, recording: Recording) -> Iterator[float]:
    """Yield the seconds that each step's `decide` takes."""
    estimator = Estimator(model)
    controller = Controller(estimator, ROBOT, ControlSettings())
    controller.follow(route)
    for steps, frame in recording:
        assert frame.scan is not None
        estimator.update(steps)
        controller.see(perceive_scan(frame.scan))
        began = time.perf_counter()
        planned = controller.decide().costs
        yield time.perf_counter() - began
        if not planned:
            raise RuntimeError("the controller stopped planning, so its time means nothing")
