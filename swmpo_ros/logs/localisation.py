"""Where the odometry's frame lies in a fixed one such as `map`, live or throughout a bag."""

import math
from collections.abc import Sequence

import numpy as np

from swmpo_ros.logs.formats.recorded import Recorded, Topic
from swmpo_ros.logs.formats.wire import Frames
from swmpo_ros.logs.mounts import IDENTITY, Mount
from swmpo_ros.support.arrays import Floats

_STALE_S = 2.0


class Localisation:
    """The newest transform to each frame. The fixed frame must be above the odometry's."""

    def __init__(self, fixed: str, stale_after: float = _STALE_S) -> None:
        self._fixed, self._stale_after = fixed.lstrip("/"), stale_after
        self._links: dict[str, tuple[str, Sequence[float], float]] = {}
        self._chain: list[Sequence[float]] = []
        self._pose: Mount | None = IDENTITY

    def add(self, frames: Frames, values: Sequence[float], heard_at: float = math.inf) -> None:
        """Take a translation and a quaternion. Without a time, the transform is static."""
        self._links[frames[1].lstrip("/")] = (frames[0].lstrip("/"), values, heard_at)

    def place(self, frame: str, now: float) -> Mount | None:
        """Return a frame's pose in the fixed one; None if a link is missing, stale or no pose."""
        chain: list[Sequence[float]] = []
        frame = frame.lstrip("/")
        while frame != self._fixed:
            link = self._links.get(frame)
            # A faulty tree can hold a loop.
            if link is None or now - link[2] > self._stale_after or len(chain) > len(self._links):
                return None
            frame = link[0]
            chain.append(link[1])
        if chain != self._chain:
            self._chain, self._pose = chain, IDENTITY
            for mount in map(Mount.from_values, chain):
                self._pose = mount and self._pose and mount.then(self._pose)
        return self._pose


def anchors_of(
    recorded: Recorded, odometry: Topic, times: Floats, level: Mount, fixed: str
) -> Floats | None:
    """Return (n, 3) x, y and yaw of the steps' frame in a fixed one, at each of the steps' times.

    `level` is that frame's pose in the odometry's. Rows are NaN where it is unknown; if it is
    never known, the result is None.
    """
    localisation = Localisation(fixed)
    # Robots in one bag each have their transforms in their own namespace.
    own = [t for t in recorded.topics if odometry.name.startswith(t.name.rpartition("/")[0])]
    for topic in own:
        for _, frames, values in topic.transforms:
            localisation.add(frames, values)
    waiting = sorted((link for topic in own for link in topic.moves), reverse=True)
    stamps = np.frombuffer(odometry.stamps)
    order = np.argsort(stamps)
    messages = order[np.searchsorted(stamps[order], times).clip(max=len(order) - 1)]
    # Where the clock went back, a time belongs to two messages.
    once = (times == np.maximum.accumulate(times)) & (
        times == np.minimum.accumulate(times[::-1])[::-1]
    )
    anchors = np.full((len(times), 3), np.nan)
    for row, message in zip(np.flatnonzero(once), messages[once].tolist(), strict=True):
        now = odometry.arrivals[message]
        while waiting and waiting[-1][0] <= now:
            arrival, frames, values = waiting.pop()
            localisation.add(frames, values, arrival)
        if placed := localisation.place(odometry.frames[message][0], now):
            pose = placed.then(level)
            anchors[row] = *pose.position[:2], pose.yaw
    return anchors if np.isfinite(anchors).any() else None
