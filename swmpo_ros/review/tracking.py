"""Where the robot drove, where it was sent, and how far apart those lie."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from swmpo_ros.control.route import Route
from swmpo_ros.logs.localisation import anchors_of
from swmpo_ros.logs.stream.rigging import is_base
from swmpo_ros.review.listening import NAV2_PLAN, Sent
from swmpo_ros.review.source import Source
from swmpo_ros.support.arrays import Bools, Floats, Points

_SAMPLE_M, _MOST_SAMPLES, _NEIGHBOURS = 0.25, 200_000, 8
_AT_THE_END_M = 0.5
# As the nodes have it for a goal.
_FARTHEST_M = 1e7


@dataclass(frozen=True)
class Course:
    """Places are in `frame`, and NaN where unknown."""

    frame: str
    places: Points
    yaws: Floats
    plans: list[Points]
    goals: Points
    error: Floats
    """At each step, the distance from the plan in force; NaN where there is none."""
    unplaced: list[str]
    """Frames of plans that no transform joins to the odometry's."""


def course_of(source: Source, following: Bools, standing: Bools) -> Course:
    """Compare the steps in which the robot is `following` with the latest plan at each."""
    steps, odometry = source.log.steps, source.odometry
    places, yaws = steps.pose[:, 0] + 1j * steps.pose[:, 1], steps.pose[:, 5]
    own = odometry.frames[-1][0].lstrip("/") if odometry else ""
    sent = _plans_and_goals(source)
    frame, shift, turn = _fixed_frame(source, [each.frame for each in sent], own)
    fixed = shift + turn * places
    error = np.full(len(steps), np.nan)
    drawn: dict[int, Points] = {}
    unplaced = set()
    firsts = np.searchsorted(source.time, source.when([each.time for each in sent]))
    for each, first, end in zip(sent, firsts, [*firsts[1:], len(steps)], strict=False):
        row = min(first, len(steps) - 1)
        if not (len(each.points) and (np.abs(each.points) < _FARTHEST_M).all()):
            continue
        points, track = each.points[:, 0] + 1j * each.points[:, 1], places
        if each.frame in ("", own):
            points = source.log.level.inverse().apply(each.points)[:, :2] @ np.array([1, 1j])
        elif each.frame == frame:
            track = fixed
        elif is_base(each.frame):
            points = places[row] + np.exp(1j * yaws[row]) * points
        else:
            unplaced.add(each.frame)
            continue
        placed = points if track is fixed else shift[row] + turn[row] * points
        drawn[hash(points.tobytes())] = placed  # A resent plan is drawn once.
        rows = np.arange(first, end if len(points) > 1 else first)
        rows = rows[following[rows] & np.isfinite(track[rows] + points[0])]
        if "mission" not in source.heard:
            near = np.abs(track[rows] - points[-1]) < _AT_THE_END_M
            rows = rows[np.cumsum(near & standing[rows] & (np.cumsum(~near) > 0)) == 0]
        if len(rows):
            error[rows] = distances_to(points, track[rows])
    plans = [points for points in drawn.values() if len(points) > 1]
    goals = np.array([points[0] for points in drawn.values() if len(points) == 1], complex)
    return Course(frame, fixed, yaws + np.angle(turn), plans, goals, error, sorted(unplaced))


def distances_to(polyline: Points, places: Points) -> Floats:
    """Return each place's distance from a polyline, in time that grows with their sum alone."""
    route = Route(np.column_stack([polyline.real, polyline.imag]))
    spacing = max(_SAMPLE_M, route.length / _MOST_SAMPLES)
    samples = route.at(np.union1d(route.arc, np.arange(0.0, route.length, spacing)))
    count = min(_NEIGHBOURS, len(samples))
    nearest = cKDTree(samples).query(np.column_stack([places.real, places.imag]), count)[1]
    nearest, corners = nearest.reshape(len(places), -1), samples @ np.array([1, 1j])
    starts = np.hstack([nearest, np.maximum(nearest - 1, 0)])
    legs = corners[np.minimum(starts + 1, len(corners) - 1)] - corners[starts]
    offsets = places[:, None] - corners[starts]
    along = (offsets * legs.conj()).real / np.maximum(np.abs(legs) ** 2, np.finfo(float).tiny)
    return np.abs(offsets - np.clip(along, 0.0, 1.0) * legs).min(axis=1)


def _plans_and_goals(source: Source) -> list[Sent]:
    role = "path" if "path" in source.heard else NAV2_PLAN
    sent = [each for r in (role, "goal") if r in source.heard for each in source.heard[r].plans]
    return sorted(sent, key=lambda each: each.time)


def _fixed_frame(source: Source, frames: list[str], own: str) -> tuple[str, Points, Points]:
    """Return the frame to draw in, and the shift and turn into it at each step."""
    steps, odometry = source.log.steps, source.odometry
    others = Counter(frame for frame in frames if frame != own and not is_base(frame))
    if others and source.recorded and odometry:
        ((frame, _),) = others.most_common(1)
        anchors = anchors_of(source.recorded, odometry, steps.time, source.log.level, frame)
        if anchors is not None:
            return frame, anchors[:, 0] + 1j * anchors[:, 1], np.exp(1j * anchors[:, 2])
    return own, np.zeros(len(steps), complex), np.ones(len(steps), complex)
