"""One drive in the lock-step simulator, through the same objects that the nodes use."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import numpy as np

from swmpo_ros.control.controller import Decision
from swmpo_ros.control.mission import Status
from swmpo_ros.control.route import Route
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.learning.loop import Loop
from swmpo_ros.logs.steps import Steps
from swmpo_ros.robot import Robot
from swmpo_ros.sim.scoring import cross_track
from swmpo_ros.sim.simulator import Frame, SimSettings, Simulator
from swmpo_ros.sim.vehicles import JACKAL
from swmpo_ros.sim.world import WAYPOINT_RADIUS_M, World
from swmpo_ros.support.arrays import Floats

ROBOT = JACKAL.driven
TRAJECTORY_COLUMNS = (
    *("time", "lap", "x", "y", "yaw", "vx", "vy", "wz", "cmd_v", "cmd_w"),
    *("cross_track", "situation", "mode", "collided"),
)
# A lap is given up at this share of the speed limit.
_SLOWEST_SHARE = 0.2
# The controller judges arrival by its odometry; the score allows it this much drift.
_ARRIVED_M = 2.0
# A detour inside a corner passes over this much of the route.
_SKIPPABLE_M = 4.0


@dataclass(frozen=True)
class Task:
    """What is driven, by what robot."""

    world: World
    seed: int
    laps: int = 1
    robot: Robot = ROBOT
    control: ControlSettings = field(default_factory=ControlSettings)
    sim: SimSettings = field(default_factory=SimSettings)


@dataclass(frozen=True)
class Episode:
    """What happened."""

    trajectory: dict[str, Floats]
    """`TRAJECTORY_COLUMNS` at each step; poses and twists are the true ones."""
    steps: Steps
    """What the robot measured, for training."""
    finished: bool
    progress: float
    """The share of the route, or of the waypoints, that was done."""
    reason: str

    @property
    def collisions(self) -> int:
        """How often the robot came to touch something."""
        return int(np.count_nonzero(np.diff(self.trajectory["collided"], prepend=0) > 0))

    def lap(self, number: int) -> tuple[float, float]:
        """Return a lap's cross-track RMS and its seconds; NaN if it was never begun."""
        rows = self.trajectory["lap"] == number
        if not rows.any():
            return np.nan, np.nan
        errors, step = self.trajectory["cross_track"][rows], self.trajectory["time"][0]
        return float(np.sqrt(np.mean(errors**2))), float(rows.sum() * step)


class _Drive:
    """Records a `Loop`."""

    def __init__(self, loop: Loop) -> None:
        self.loop, self.controller = loop, loop.controller
        self.measured = [loop.steps]
        self.rows: list[list[float]] = []

    def until(self, seconds: float) -> Iterator[tuple[Frame, Decision]]:
        """Step for at most this long, recording a row of the trajectory each time."""
        loop = self.loop
        for _ in range(round(seconds / loop.step)):
            decision = loop.decide()
            sent, frame = loop.gate.command, loop.move()
            loop.sense()
            self.measured.append(loop.steps)
            labels = loop.labels if len(loop.steps) else None
            names = (labels.situation[-1], labels.mode[-1]) if labels else (-1, -1)
            motion = [*frame.true_pose, *frame.true_twist, *sent]
            self.rows.append([frame.time, 1, *motion, 0.0, *names, frame.collided])
            yield frame, decision


def run_episode(
    task: Task, estimator: Estimator, on_progress: Callable[[float], object] = lambda _: None
) -> Episode:
    """Drive the world's route or waypoints. True poses serve only the score."""
    with Simulator(task.world, task.sim, task.seed) as simulator:
        loop = Loop(simulator, estimator, task.robot, task.control, task.seed)
        return episode_of(task, loop, on_progress)


def episode_of(
    task: Task, loop: Loop, on_progress: Callable[[float], object] = lambda _: None
) -> Episode:
    """Do as `run_episode`, with a loop that is already set up in the task's world."""
    drive = _Drive(loop)
    pursue = _visit_waypoints if task.world.waypoint_seconds else _follow_laps
    progress, reason = pursue(task, drive, on_progress)
    trajectory = dict(zip(TRAJECTORY_COLUMNS, np.array(drive.rows).T, strict=True))
    positions = np.column_stack([trajectory["x"], trajectory["y"]])
    trajectory["cross_track"] = cross_track(task.world.route, positions)
    return Episode(trajectory, Steps.concatenate(drive.measured), progress == 1.0, progress, reason)


def laps_of(task: Task) -> Route:
    """Return the task's laps as one route."""
    lap = task.world.route
    return Route(np.vstack([lap[:1], *[lap[1:]] * task.laps]))


def _follow_laps(
    task: Task, drive: _Drive, on_progress: Callable[[float], object]
) -> tuple[float, str]:
    lap, route = task.world.route, laps_of(task)
    drive.controller.follow(route.points)
    place = furthest = 0.0
    for frame, decision in drive.until(route.length / (_SLOWEST_SHARE * task.robot.max_speed) + 30):
        place = route.advance(place, frame.true_pose[:2], _SKIPPABLE_M)
        furthest = max(furthest, place)
        drive.rows[-1][1] = min(int(furthest / route.length * task.laps) + 1, task.laps)
        on_progress(furthest / route.length)
        if decision.status is Status.REACHED:
            miss = max(route.length - place, float(np.hypot(*(frame.true_pose[:2] - lap[-1]))))
            if miss <= _ARRIVED_M:
                return 1.0, decision.reason
            return min(
                furthest / route.length, 0.99
            ), f"odometry drifted; {miss:.1f} m from the end"
        if decision.status in (Status.FAILED, Status.CANCELLED):
            return min(furthest / route.length, 0.99), decision.reason
    return min(furthest / route.length, 0.99), "out of time"


def _visit_waypoints(
    task: Task, drive: _Drive, on_progress: Callable[[float], object]
) -> tuple[float, str]:
    waypoints = task.world.route[1:]
    for done, (x, y) in enumerate(waypoints):
        drive.controller.go_to(x, y)
        for _, decision in drive.until(task.world.waypoint_seconds or 0.0):
            if (np.hypot(*(drive.measured[-1].pose[:, :2] - (x, y)).T) <= WAYPOINT_RADIUS_M).any():
                break
            if decision.status not in (Status.DRIVING, Status.RECOVERING):
                drive.controller.go_to(x, y)
        else:
            return done / len(waypoints), f"out of time for waypoint {done + 1}"
        on_progress((done + 1) / len(waypoints))
    return 1.0, "at the last waypoint"
