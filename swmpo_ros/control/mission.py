"""A goal or a path, from its start to its end."""

import math
from collections import deque
from enum import Enum

import numpy as np

from swmpo_ros.control.cusps import legs_of
from swmpo_ros.control.leg import Leg
from swmpo_ros.control.route import EQUALLY_NEAR_M
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.states import Start
from swmpo_ros.errors import InputError
from swmpo_ros.perception.poses import Pose
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.polylines import distances_to_legs

MAX_ROUTE_POINTS, MAX_LEGS = 200_000, 2000
_AT_THE_CUSP_M = 0.05


class Status(Enum):
    """Where a mission stands."""

    IDLE = "idle"
    DRIVING = "driving"
    RECOVERING = "recovering"
    REACHED = "reached"
    CANCELLED = "cancelled"
    FAILED = "failed"


class Mission:
    """The legs that are left. A single point is a goal, to be reached by any way."""

    def __init__(
        self, points: Floats, final_yaw: float | None, headings: Floats | None = None
    ) -> None:
        points = np.array(points, float)
        if points.ndim != 2 or points.shape[1] != 2 or not 1 <= len(points) <= MAX_ROUTE_POINTS:
            raise InputError(f"a route needs 1 to {MAX_ROUTE_POINTS} points, each x and y")
        if not np.isfinite(points).all() or not math.isfinite(final_yaw or 0.0):
            raise InputError("a goal or route must hold finite numbers only")
        headings = np.full(len(points), np.nan) if headings is None else np.array(headings, float)
        if headings.shape != (len(points),):
            raise InputError("a route needs one heading for each point, or none")
        tracked = len(points) > 1
        cut = legs_of(points, headings) if tracked else [(points, False)]
        if len(cut) > MAX_LEGS:
            raise InputError(f"the route doubles back over {MAX_LEGS} times: smooth it")
        self._legs = deque(Leg(way, None, tracked, reverse) for way, reverse in cut)
        self._legs[-1].final_yaw = final_yaw
        self._given = np.column_stack([points, headings])
        self._done_m, self._joined = 0.0, False

    @property
    def leg(self) -> Leg:
        """The one that is being driven."""
        return self._legs[0]

    @property
    def remaining(self) -> float:
        """Metres left."""
        return sum(leg.remaining for leg in self._legs)

    @property
    def progress(self) -> float:
        """The share of the way that is done."""
        done = self._done_m + self.leg.headway
        return done / (done + self.remaining) if done > 0.0 else 0.0

    def gain(self, position: Floats) -> float:
        """Return a measure of progress in metres, which never jumps."""
        return self._done_m + self.leg.gain(position)

    def update(self, start: Start, step: float, robot: Robot, settings: ControlSettings) -> None:
        """Follow the robot along the legs."""
        leg, position = self.leg, start.pose[:2]
        if not self._joined:
            self._joined = True
            self._skip(self._near(position)[0])
        elif len(self._legs) > 1 and (
            leg.remaining < _AT_THE_CUSP_M or leg.reached(start.pose, start.velocity, settings)
        ):
            self._done_m += self._legs.popleft().headway
        self.leg.reverse &= robot.max_reverse_speed > 0.0
        self.leg.update(
            position, step, robot.max_reverse_speed if self.leg.reverse else robot.max_speed
        )

    def reached(self, present: Start, settings: ControlSettings) -> bool:
        """Say whether the robot is at rest at the very end, within tolerance."""
        return len(self._legs) == 1 and self.leg.reached(present.pose, present.velocity, settings)

    def continued_by(self, update: "Mission", position: Floats) -> "Mission":
        """Return the mission that goes on from here along an update, with the progress so far."""
        if np.array_equal(update._given, self._given, equal_nan=True):
            self._legs[-1].final_yaw = update._legs[-1].final_yaw
            return self
        if self._joined:
            # Legs that retrace each other are equally near, so count them from the end.
            expected = len(update._legs) - len(self._legs)
            update._skip(min(update._near(position), key=lambda index: abs(index - expected)))
            update._legs[0] = self.leg.continued_by(update.leg, position)
            update._done_m, update._joined = self._done_m, True
        return update

    def carry(self, motion: Pose) -> None:
        """Move the legs rigidly, along with the frame that they were given in."""
        self.shift(motion)
        self._given = np.empty((0, 3))

    def shift(self, motion: Pose) -> None:
        """Move the legs rigidly, even for when the same mission is sent again."""
        for leg in self._legs:
            leg.carry(motion)

    def _near(self, position: Floats) -> list[int]:
        """Return the legs that are about as near as any."""
        gaps = np.array([distances_to_legs(position, leg.route.points).min() for leg in self._legs])
        return np.flatnonzero(gaps <= gaps.min() + EQUALLY_NEAR_M).tolist()

    def _skip(self, count: int) -> None:
        for _ in range(count):
            self._legs.popleft()
