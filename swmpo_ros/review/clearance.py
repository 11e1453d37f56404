"""How near the robot came to anything: as the safety node measured it, or else from the scans."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import median_filter

from swmpo_ros.logs.stream.rigging import FixedFrames
from swmpo_ros.perception.settings import LidarSettings
from swmpo_ros.review.source import Source
from swmpo_ros.review.tracking import Course
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Floats, Points

_SCANS_AT_ONCE = 500
# The median over this many scans drops a stray return, as from dust.
_WITNESSES = 3
_MOST_DRAWN_SCANS, _DRAWN_WITHIN_M = 2000, 8.0
# The pose is too uncertain for a scan made this long from any step, or in a faster turn.
_LONGEST_WAIT_S, _FASTEST_DRAWN_TURN_RATE = 0.2, 0.5


@dataclass(frozen=True)
class Clearances:
    """To the nearest LiDAR return."""

    times: Floats
    metres: Floats
    """Infinite where nothing was in sight."""
    method: str
    from_outline: bool = True
    """Or else from the base's origin, since a guessed outline would show false contacts."""


def clearances_of(source: Source, robot: Robot | None, lidar: LidarSettings) -> Clearances | None:
    """Return them, or None if the bag has neither source."""
    if (reported := source.heard.get("diagnostics")) and reported.times:
        metres = np.array(reported.values)
        return Clearances(
            source.when(reported.times), metres, "from the outline, as the safety node measured it"
        )
    if not (scans := source.heard.get("scan")):
        return None
    parts = []
    for first in range(0, len(scans.times), _SCANS_AT_ONCE):
        points = _on_base(source, scans.returns[first : first + _SCANS_AT_ONCE], robot, lidar)
        gaps = np.full(points.shape, np.inf)
        seen = points[np.isfinite(points)]
        gaps[np.isfinite(points)] = robot.outline.clearances(seen) if robot else np.abs(seen)
        parts.append(gaps.min(axis=1))
    method = "from the base's origin (--params or --footprint gives the outline)"
    if robot:
        method = f"from an outline of {robot.outline.length:.2f} by {robot.outline.width:.2f} m"
    metres = median_filter(np.concatenate(parts), _WITNESSES, mode="mirror")
    return Clearances(source.when(scans.times), metres, method, from_outline=bool(robot))


def obstacles_of(
    source: Source, course: Course, robot: Robot | None, lidar: LidarSettings
) -> Points:
    """Return a sample of the near returns, in the course's frame."""
    if not (scans := source.heard.get("scan")):
        return np.zeros(0, complex)
    times = source.when(scans.times)
    rows = (np.searchsorted(source.time, times) - 1).clip(min=0)
    steady = np.abs(source.log.steps.twist[rows, 5]) < _FASTEST_DRAWN_TURN_RATE
    shown = np.flatnonzero(steady & (np.abs(source.time[rows] - times) < _LONGEST_WAIT_S))
    shown = shown[:: len(shown) // _MOST_DRAWN_SCANS + 1]
    points, rows = _on_base(source, scans.returns[shown], robot, lidar), rows[shown, None]
    placed = course.places[rows] + np.exp(1j * course.yaws[rows]) * points
    return placed[np.abs(points) < _DRAWN_WITHIN_M]


def _on_base(source: Source, returns: Points, robot: Robot | None, lidar: LidarSettings) -> Points:
    frames = FixedFrames()
    for topic in source.recorded.topics if source.recorded else ():
        for _, names, values in topic.transforms:
            frames.add(*names, values)
    mount = lidar.mount(frames.on_base(source.heard["scan"].frame))
    flat = returns.ravel()
    x, y, _ = mount.apply(np.column_stack([flat.real, flat.imag, np.zeros(len(flat))])).T
    return np.where(lidar.on_own_body(x, y, robot or Robot()), np.nan, x + 1j * y).reshape(
        returns.shape
    )
