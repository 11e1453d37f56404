"""What keeps the robot from moving, and how much room it has left."""

import math

import numpy as np

from swmpo_ros.perception.poses import Pose
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.perception.surroundings import Surroundings
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Points

MOVER = "waiting for something that moves"
OBSTACLE = "an obstacle is in the way"
UNSEEN = "the way has not been seen free: check the LiDAR's view, its mount and no_echo"
FORBIDDEN = "the costmap forbids the way"
NOT_FOLLOWING = "the base is told to move, and has not yet"
NO_PROGRESS = "no plan makes progress"

_NEAR_MOVER_M = 4.0
_NEAR_OBSTACLE_M, _NEAR_UNKNOWN_M = 1.0, 0.4


def name(
    surroundings: Surroundings,
    forbidden: Points,
    pose: Pose,
    time: float,
    robot: Robot,
    told_to_move: bool,
) -> str:
    """Say why a robot with a mission stands still."""
    if told_to_move:
        return NOT_FOLLOWING
    if (np.abs(surroundings.movers.at(time).points - pose.place) < _NEAR_MOVER_M).any():
        return MOVER
    if _gap_ahead(pose.inward(surroundings.obstacles.points), robot) < _NEAR_OBSTACLE_M:
        return OBSTACLE
    if _gap_ahead(pose.inward(forbidden), robot) < _NEAR_OBSTACLE_M:
        return FORBIDDEN
    blind = surroundings.views and not surroundings.space.open_ahead
    if blind or _gap_ahead(pose.inward(surroundings.space.frontier), robot) < _NEAR_UNKNOWN_M:
        return UNSEEN
    return NO_PROGRESS


def room_behind(surroundings: Surroundings, pose: Pose, robot: Robot) -> float:
    """Return how many metres behind the outline are known to be free."""
    if not surroundings.space.open_behind:
        return 0.0
    return robot.outline.room_along(_blocking(surroundings, pose), -1 + 0j)


def room_to_turn(surroundings: Surroundings, pose: Pose, robot: Robot) -> bool:
    """Say whether a whole turn on the spot stays on free ground."""
    return bool((np.abs(_blocking(surroundings, pose)) > robot.outline.radius + CELL_M / 2).all())


def _blocking(surroundings: Surroundings, pose: Pose) -> Points:
    return pose.inward(np.concatenate([surroundings.obstacles.points, surroundings.space.frontier]))


def _gap_ahead(points: Points, robot: Robot) -> float:
    return float(robot.outline.clearances(points[points.real > 0.0]).min(initial=math.inf))
