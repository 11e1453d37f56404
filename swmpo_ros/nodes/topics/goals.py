"""Goals and paths, read from their messages or refused."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from swmpo_ros.control.cusps import cusps_of
from swmpo_ros.errors import InputError
from swmpo_ros.logs.mounts import Mount, quaternion_matrices
from swmpo_ros.logs.stream.rigging import pose_values
from swmpo_ros.perception.poses import Pose
from swmpo_ros.support.arrays import Floats

MAX_POSES = 100_000
_FARTHEST_M = 1e7


@dataclass(frozen=True)
class Goal:
    """A path to follow, or one point to go to."""

    frame: str
    points: Floats
    """(n, 3)"""
    facings: Floats
    """(n, 3) the direction that each pose faces; zero where it has none."""

    @property
    def headings(self) -> Floats:
        """The yaw of each facing; NaN where there is none."""
        x, y, _ = self.facings.T
        return np.where(self.facings.any(axis=1), np.arctan2(y, x), np.nan)

    def end_in(self, mount: Mount) -> Pose:
        """Return its last point and its frame's heading, given that frame's pose."""
        return Pose(complex(*mount.apply(self.points[-1])[:2]), mount.yaw)

    def moved(self, mount: Mount) -> "Goal":
        """Return the goal in a frame in which its own has this pose."""
        return replace(
            self, points=mount.apply(self.points), facings=self.facings @ mount.rotation.T
        )


class Poses(NamedTuple):
    """As they were sent."""

    frames: set[str]
    """Every frame id among them."""
    values: Floats
    """(n, 7) positions and quaternions."""

    @staticmethod
    def of(frame: str, stamped_poses: list[Any]) -> "Poses":
        """Read `PoseStamped`s."""
        values = [pose_values(each.pose.position, each.pose.orientation) for each in stamped_poses]
        return Poses({frame, *(each.header.frame_id for each in stamped_poses)}, np.array(values))


def read_goal(poses: Poses) -> Goal:
    """Check them. A zero quaternion on the last leaves the heading free."""
    frames, values = {name.lstrip("/") for name in poses.frames if name}, poses.values
    if not len(values):
        raise InputError("the path is empty")
    if len(values) > MAX_POSES:
        raise InputError(f"the path has over {MAX_POSES} poses: thin it out")
    if len(frames) > 1:
        raise InputError(f"the path mixes the frames {', '.join(sorted(frames))}: use one")
    if not (np.abs(values) < _FARTHEST_M).all():
        raise InputError("the goal holds NaN, infinity or an impossible position")
    facings = quaternion_matrices(values[:, 3:])[:, :, 0]
    # Planners that give no headings leave every pose but the last at the default orientation.
    if (values[:-1, 3:] == (0.0, 0.0, 0.0, 1.0)).all() and not len(cusps_of(values[:, :2])):
        facings[:-1] = 0.0
    return Goal(frames.pop() if frames else "", values[:, :3], facings)
