"""One rehearsal: the nodes' estimator, controller and gate drive a `StandIn` along the route."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from swmpo_ros.control.controller import Decision
from swmpo_ros.control.mission import Status
from swmpo_ros.control.route import Route
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.loop import Loop
from swmpo_ros.perception.poses import Pose
from swmpo_ros.rehearsal.route_file import Itinerary
from swmpo_ros.rehearsal.stand_in import StandIn
from swmpo_ros.rehearsal.walls import OPEN_GROUND, Walls
from swmpo_ros.robot import Robot
from swmpo_ros.safety.settings import SafetySettings
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.polylines import distances_to_legs

COLUMNS = (
    *("time", "x", "y", "yaw", "vx", "vy", "wz", "cmd_v", "cmd_w"),
    *("along", "cross_track", "reach", "clearance", "identified"),
)
# The nodes wait for ever at a stop that an obstacle causes. A rehearsal gives up.
_PATIENCE_S, _HEADWAY_M, _SLOWEST_SHARE = 60.0, 0.5, 0.2
# Detours and cut corners pass over this much of the route.
_SKIPPABLE_M = 4.0
_SHORTEST_HINDRANCE_STEPS = 10


@dataclass(frozen=True)
class Staging:
    """What is rehearsed."""

    model: Model
    itinerary: Itinerary
    robot: Robot
    control: ControlSettings
    safety: SafetySettings
    walls: Walls = OPEN_GROUND
    seed: int = 0


@dataclass(frozen=True)
class Holdup:
    """A stretch in which the gate stopped the robot, or the controller was hindered."""

    time: float
    seconds: float
    along: float
    cause: str
    by_safety: bool


@dataclass(frozen=True)
class Rehearsal:
    """What happened on one mode."""

    mode: int
    trajectory: dict[str, Floats]
    """`COLUMNS` at each step. `reach` is from the route to the outline's farthest corner."""
    finished: bool
    collided: bool
    reason: str
    holdups: list[Holdup]

    def figures(self) -> dict[str, Any]:
        """Return the figures of `summary.json`."""
        path = self.trajectory
        clearance = float(path["clearance"].min())
        return {
            "finished": self.finished,
            "reason": self.reason,
            "collided": self.collided,
            "seconds": float(path["time"][-1]),
            "along": float(path["along"].max()),
            "cross_track_rms": float(np.sqrt(np.mean(path["cross_track"] ** 2))),
            "cross_track_max": float(path["cross_track"].max()),
            "reach": float(path["reach"].max()),
            "clearance": clearance if math.isfinite(clearance) else None,
            "top_speed": float(np.hypot(path["vx"], path["vy"]).max()),
            "identified": float(np.mean(path["identified"] == self.mode)),
            "safety_stops": sum(each.by_safety for each in self.holdups),
        }


def modes_of(model: Model) -> range:
    """Return the modes on which a model moves differently."""
    assert model.ensemble is not None
    told = model.ensemble.conditioning in ("modes", "symbol")
    return range(model.identification.modes if told else 1)


def grip_of(model: Model, mode: int) -> float | None:
    """Return a mode's grip in m/s^2, if the model has physics."""
    slip = model.ensemble.slip if model.ensemble else None
    return slip.kinds[min(mode, len(slip.kinds) - 1)].grip if slip else None


def rehearse(
    staging: Staging, mode: int, on_progress: Callable[[float], object] = lambda _: None
) -> Rehearsal:
    """Drive from rest on the first point. The controller is not told the mode."""
    model, itinerary, robot = staging.model, staging.itinerary, staging.robot
    plant = StandIn(model, mode, itinerary.start, robot.outline, staging.walls, staging.seed)
    loop = Loop(plant, Estimator(model), robot, staging.control, staging.seed, staging.safety)
    route, last_yaw = itinerary.route, float(itinerary.headings[-1])
    final_yaw = None if math.isnan(last_yaw) else last_yaw
    loop.controller.follow(route.points, final_yaw, headings=itinerary.headings)
    patience = max(_PATIENCE_S, _SKIPPABLE_M / (_SLOWEST_SHARE * robot.max_speed))
    rows: list[list[float]] = []
    causes, place, marked, marked_at, reason = [], 0.0, 0.0, 0.0, ""
    while not reason:
        decision = loop.decide()
        causes.append(_cause(loop, decision))
        sent, frame = loop.gate.command, loop.move()
        loop.sense()
        place = route.advance(place, frame.true_pose[:2], _SKIPPABLE_M)
        gaps = _gaps(route, place, frame.true_pose, robot)
        identified = loop.labels.mode[-1] if loop.labels and len(loop.steps) else -1
        motion = [frame.time, *frame.true_pose, *frame.true_twist, *sent]
        rows.append([*motion, place, gaps[0], gaps.max(), plant.clearance, identified])
        if place > marked + _HEADWAY_M:
            marked, marked_at = place, frame.time
            on_progress(place)
        if frame.collided:
            reason = "the outline touches an obstacle"
        elif decision.status not in (Status.DRIVING, Status.RECOVERING):
            reason = decision.reason
        elif frame.time - marked_at > patience:
            reason = f"no headway for {patience:.0f} s: {causes[-1][0]}".removesuffix(": ")
    trajectory = dict(zip(COLUMNS, np.array(rows).T, strict=True))
    finished = decision.status is Status.REACHED and not frame.collided
    holdups = _holdups(causes, trajectory, model.step)
    return Rehearsal(mode, trajectory, finished, frame.collided, reason, holdups)


def _cause(loop: Loop, decision: Decision) -> tuple[str, bool]:
    if stops := loop.gate.stops:
        return "; ".join(stop.explanation for stop in stops), True
    return decision.reason, False


def _gaps(route: Route, place: float, pose: Floats, robot: Robot) -> Floats:
    """Return the distances of the base, and then of the outline's corners, from the route."""
    points = Pose(complex(*pose[:2]), float(pose[2])).outward(np.append(0j, robot.outline.corners))
    reach = _SKIPPABLE_M + robot.outline.radius
    near = route.between(max(place - reach, 0.0), min(place + reach, route.length))
    gaps = distances_to_legs(np.column_stack([points.real, points.imag]), near).min(axis=1)
    # There the outline overhangs the route lengthwise, which needs no room beside it.
    at_an_end = min(place, route.length - place) < robot.outline.radius
    return np.append(gaps[0], gaps[0] + robot.outline.width / 2) if at_an_end else gaps


def _holdups(causes: list[tuple[str, bool]], path: dict[str, Floats], step: float) -> list[Holdup]:
    holdups, row = [], 0
    for (cause, by_safety), run in groupby(causes):
        steps = len(list(run))
        if by_safety or (cause and steps >= _SHORTEST_HINDRANCE_STEPS):
            time, along = round(row * step, 6), float(path["along"][row])
            holdups.append(Holdup(time, round(steps * step, 6), along, cause, by_safety))
        row += steps
    return holdups
