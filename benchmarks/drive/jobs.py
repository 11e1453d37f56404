"""What is to be driven, and how a drive is scored, alike for every entrant."""

from dataclasses import dataclass, field, replace

import numpy as np

from benchmarks.drive.nav2_settings import Nav2Settings
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.learning.episode import Episode, Task
from swmpo_ros.sim.simulator import SimSettings
from swmpo_ros.sim.vehicles import VEHICLES
from swmpo_ros.sim.worlds import make_world
from swmpo_ros.support.settings import Value

FIRM = "firm"
"""The routes and obstacles of `patchwork`, all on asphalt."""
_AFTER_FAULT_S = 20.0


@dataclass(frozen=True)
class DriveJob:
    """One drive to make."""

    controller: str
    seed: int = 0
    world: str = "patchwork"
    laps: int = 1
    speed: float = 2.0
    """The speed limit, if the robot's own is no lower."""
    odometry: str = "lio"
    robot: str = "jackal"
    control: ControlSettings = field(default_factory=ControlSettings)
    nav2: Nav2Settings | None = None

    def changed(self, **settings: Value) -> "DriveJob":
        """Return the same drive with other control settings."""
        return replace(self, control=self.control.overridden(settings))


@dataclass(frozen=True)
class Score:
    """Its score. A lap that was never begun has NaN for its error and time."""

    finished: bool
    collisions: int
    errors: list[float]
    seconds: list[float]
    drift_errors: list[float]
    """By lap, the error that odometry drift would cause even with perfect tracking."""
    error_after_fault: float = np.nan
    speed_after_fault: float = np.nan
    reason: str = ""


def task_of(drive: DriveJob) -> Task:
    """Build the job's world and robot."""
    if drive.world == FIRM:
        world = replace(make_world("fault", drive.seed), name=FIRM, fault=None)
    else:
        world = make_world(drive.world, drive.seed, drive.robot)
    robot = VEHICLES[drive.robot].driven
    robot = replace(robot, max_speed=min(drive.speed, robot.max_speed))
    sim = SimSettings(odometry=drive.odometry, robot=drive.robot)
    return Task(world, drive.seed, drive.laps, robot, drive.control, sim)


def scored(task: Task, episode: Episode) -> Score:
    """Score a drive by its true poses."""
    errors, seconds = zip(*(episode.lap(lap + 1) for lap in range(task.laps)), strict=True)
    drift = _drift(episode, task.laps) if task.sim.odometry != "late" else [np.nan] * task.laps
    score = Score(episode.finished, episode.collisions, list(errors), list(seconds), drift)
    path, fault = episode.trajectory, task.world.fault
    if fault and path["time"][-1] >= fault.time:
        after = (path["time"] >= fault.time) & (path["time"] < fault.time + _AFTER_FAULT_S)
        score = replace(
            score,
            error_after_fault=float(np.sqrt(np.mean(path["cross_track"][after] ** 2))),
            speed_after_fault=float(np.hypot(path["vx"], path["vy"])[after].mean()),
        )
    return replace(score, reason=episode.reason)


def _drift(episode: Episode, laps: int) -> list[float]:
    path = episode.trajectory
    believed = episode.steps.pose[-len(path["x"]) :]
    across = (believed[:, 1] - path["y"]) * np.cos(path["yaw"]) - (
        believed[:, 0] - path["x"]
    ) * np.sin(path["yaw"])
    by_lap = [across[path["lap"] == lap + 1] for lap in range(laps)]
    return [float(np.sqrt(np.mean(each**2))) if len(each) else np.nan for each in by_lap]
