"""Where other frames lie in the odometry's, by the newest transforms."""

import math
from typing import Any, NamedTuple

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.mounts import IDENTITY, Mount
from swmpo_ros.logs.stream.rigging import is_base, links_of
from swmpo_ros.nodes.managed import ManagedNode
from swmpo_ros.nodes.topics import messages

_QUEUE = 100


class FrameError(InputError):
    """A frame cannot be placed, for now."""


class _Link(NamedTuple):
    parent: str
    values: tuple[float, ...]
    stamp: float
    heard_at: float
    """When its stamp last changed. Both are infinite for a static transform."""


class Frames:
    """Listens to tf only from the first frame that needs it, since `/tf` is costly in Python."""

    def __init__(self, node: ManagedNode) -> None:
        self.odometry = ""
        """The odometry frame; empty until the controller has a pose in it."""
        self.level = IDENTITY
        """The pose in it of the level frame that the controller works in."""
        self.odometry_time = math.inf
        self._node = node
        self._links: dict[str, _Link] = {}
        self._listening = False
        self._decoder = wire.Decoder(wire.TRANSFORMS[0], ros1=False)

    def forget(self) -> None:
        """Start afresh, after the node's topics were closed."""
        self._links, self._listening = {}, False

    def place(self, frame: str) -> Mount:
        """Return a frame's pose in the level frame, or raise `FrameError`."""
        if frame in ("", self.odometry):
            return self.level.inverse()
        self._listen(frame)
        theirs, ours = self._lineage(frame), self._lineage(self.odometry)
        shared = next((name for name in theirs if name in ours), None)
        if shared is None:
            raise FrameError(f"no transform from the frame {frame} to {self.odometry}")
        there, here = (self._pose(line[: line.index(shared)]) for line in (theirs, ours))
        return here.then(self.level).inverse().then(there)

    def is_ground(self, frame: str) -> bool:
        """Say whether a frame is one like `map`, and not the odometry's or one on the robot."""
        return not any(name == self.odometry or is_base(name) for name in self._lineage(frame))

    def _listen(self, frame: str) -> None:
        if self._listening:
            return
        if not (kind := messages.transforms_type()):
            raise InputError(
                f"it is in the frame {frame} and odometry in {self.odometry}: "
                f"send it in {self.odometry}, or install tf2_msgs"
            )
        self._node.listen_raw(kind, "/tf", self._on_moving, messages.best_effort(_QUEUE))
        self._node.listen(kind, "/tf_static", self._on_static, messages.LATCHED_QUEUE)
        self._listening = True

    def _on_moving(self, data: bytes) -> None:
        now = self._node.now().clock
        for stamp, (parent, child), values in self._decoder.stamped_transforms(data):
            known = self._links.get(child.lstrip("/"))
            heard_at = known.heard_at if known and known.stamp == stamp else now
            self._links[child.lstrip("/")] = _Link(parent.lstrip("/"), values, stamp, heard_at)

    def _on_static(self, message: Any) -> None:
        for (parent, child), values in links_of(message):
            self._links[child.lstrip("/")] = _Link(parent.lstrip("/"), values, math.inf, math.inf)

    def _lineage(self, frame: str) -> list[str]:
        line = [frame]
        while (link := self._links.get(line[-1])) and link.parent not in line:
            line.append(link.parent)
        return line

    def _pose(self, line: list[str]) -> Mount:
        """Return the pose of the first frame in the parent of the last."""
        pose, now = IDENTITY, self._node.now().clock
        for child in line:
            link = self._links[child]
            name, mount = f"the transform {link.parent} to {child}", Mount.from_values(link.values)
            # A stamp may be on the node's clock or on the odometry's.
            age = max(now - link.heard_at, min(now, self.odometry_time) - link.stamp)
            if age > self._node.node_settings.transform_timeout:
                raise FrameError(f"{name} is stale, {age:.1f} s old: check the localisation")
            if mount is None:
                raise FrameError(f"{name} is not a pose: check its publisher")
            pose = mount.then(pose)
        return pose
