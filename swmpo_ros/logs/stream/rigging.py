"""Where a robot's sensors sit, from `tf_static`, and where its base is, from one odometry message.

It needs only numpy, and keeps no history, so the safety node can use it.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from swmpo_ros.logs.formats.wire import Frames
from swmpo_ros.logs.mounts import (
    IDENTITY,
    Levelling,
    Mount,
    euler_angles,
    parse_mount,
    same_mount,
)

# REP 105's name first, then those of common robots.
BASE_FRAMES = ("base_link", "base_footprint", "base", "chassis", "chassis_link")


def xyz(vector: Any) -> tuple[float, float, float]:
    """Read a `Vector3` or a `Point`."""
    return vector.x, vector.y, vector.z


def pose_values(position: Any, turn: Any) -> tuple[float, ...]:
    """Read a position and a `Quaternion` as x, y, z, then x, y, z, w."""
    return (*xyz(position), *xyz(turn), turn.w)


def links_of(message: Any) -> Iterator[tuple[Frames, tuple[float, ...]]]:
    """Yield the frames and the `pose_values` of each transform in a `tf2_msgs/TFMessage`."""
    for each in message.transforms:
        values = pose_values(each.transform.translation, each.transform.rotation)
        yield (each.header.frame_id, each.child_frame_id), values


def is_base(frame: str) -> bool:
    """Say whether a frame id, with or without a namespace, is a usual name of the base."""
    return not frame or frame.rpartition("/")[2] in BASE_FRAMES


class FixedFrames:
    """The tree of static transforms."""

    def __init__(self) -> None:
        self._parents: dict[str, tuple[str, Mount]] = {}

    def add(self, parent: str, child: str, values: Sequence[float]) -> None:
        """Record a transform: a translation, then a quaternion x, y, z, w."""
        if mount := Mount.from_values(values):
            self._parents[child.lstrip("/")] = (parent.lstrip("/"), mount)

    def on_base(self, frame: str) -> Mount | None:
        """Return the pose of a frame in the base frame, if the two are joined."""
        root, mount = self._from_root(frame.lstrip("/"))
        # A robot's name may be joined on in front, but so may a sensor's: the shortest is the base.
        bases = [
            name
            for ending in BASE_FRAMES
            for name in sorted((root, *self._parents), key=len)
            if name.endswith(ending) and (is_base(name) or ending in BASE_FRAMES[:2])
        ]
        for base in sorted(bases, key=lambda name: not is_base(name)):
            base_root, base_mount = self._from_root(base)
            if base_root == root:
                return base_mount.inverse().then(mount)
        return None

    def _from_root(self, frame: str) -> tuple[str, Mount]:
        mount = IDENTITY
        for _ in self._parents:  # Bounded, because a faulty tree can hold a loop.
            if frame not in self._parents:
                break
            frame, link = self._parents[frame]
            mount = link.then(mount)
        return frame, mount


class Rigging:
    """Gives the mounts, and the base's motion, that a `MessageStream` takes from these messages."""

    def __init__(self, odometry_mount: str = "") -> None:
        """A stated `odometry_mount` wins over `tf_static`."""
        self._stated = parse_mount(odometry_mount, "odometry_mount")
        self._fixed = FixedFrames()
        self._mounts: dict[str, Mount | None] = {}
        self._frames: Frames | None = None
        self._levelling = Levelling(IDENTITY)

    def static_transforms(self, message: Any) -> None:
        """Take a `tf2_msgs/TFMessage` from `tf_static`."""
        for frames, values in links_of(message):
            self._fixed.add(*frames, values)
        self._mounts.clear()

    def mount_of(self, frame: str) -> Mount | None:
        """Return a frame's pose on the base; None if `tf_static` has not joined the two."""
        if frame not in self._mounts:
            self._mounts[frame] = IDENTITY if is_base(frame) else self._fixed.on_base(frame)
        return self._mounts[frame]

    def planar_pose(
        self, frames: Frames, values: Sequence[float]
    ) -> tuple[float, float, float] | None:
        """Return the base's x, y and yaw in the level world, from an odometry's `pose_values`."""
        pose = [*values[:3], *euler_angles(*values[3:7])]
        if not math.isfinite(sum(pose)):
            return None
        mount = self._stated or self.mount_of(frames[1]) or IDENTITY
        known = self._levelling.mount
        if frames != self._frames or not (mount is known or same_mount(mount, known)):
            self._frames, self._levelling = frames, Levelling(mount)
        self._levelling.mount = mount
        if mount is not IDENTITY:
            pose = self._levelling.shifted(self._levelling.turned(pose))
        return pose[0], pose[1], pose[5]
