"""A stretch of a mission that is driven one way, from rest to rest."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from swmpo_ros.control.route import Route
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.perception.poses import Pose
from swmpo_ros.support.arrays import Floats

# Waiting before a hard corner costs nothing at once, so its price rises while the robot dawdles.
_DAWDLING_SHARE = 0.2
_URGENCY_RISE_PER_S, _URGENCY_FALL_PER_S, _MAX_URGENCY = 2.0, 3.0, 6.0
_DETOUR_LEAD_M = 1.5
_NEAR_ROUTE_M, _LAST_STRETCH_M = 2.0, 1.0
# Other ways to a goal run beside the straight line, on these sides in turn.
_LANES = (1.0, -1.0, 1.0, -1.0)
_LANE_RUN_UP_M, _LANE_LENGTH_M, _LANE_EXIT_M = 2.0, 12.0, 2.5
# An update that changes the way left by more than this is another route, not progress.
_REROUTED_M = 1.0
_AT_REST_SPEED, _AT_REST_TURN = 0.1, 0.2


@dataclass(frozen=True)
class Guide:
    """The part of a leg within reach of a rollout. Positions are measured from the robot."""

    points: Floats
    """(n, 2) the way ahead."""
    place: float
    """The robot's place along `points`."""
    tracked: bool
    """The way itself matters, not only its end."""
    ends_here: bool
    """The robot is to stop at the last point."""
    final_yaw: float | None
    detouring: bool = False
    """The robot is on or near a way round an obstacle, which need not be tracked closely."""
    urgency: float = 1.0
    """What a metre of progress is worth."""
    reverse: bool = False
    """The way is to be driven backwards."""
    squeezing: bool = False
    """The way leads through a doorway or a narrow corridor."""

    @cached_property
    def route(self) -> Route:
        """`points`, measured once for all who need it on this step."""
        return Route(self.points)

    @property
    def remaining(self) -> float:
        """Metres from the robot's place to the last point."""
        return self.route.length - self.place

    @property
    def arriving(self) -> bool:
        """The robot is on the last stretch before it stops."""
        return self.ends_here and self.remaining < _LAST_STRETCH_M

    def arrived(self, tolerance: float) -> bool:
        """Say whether the robot is this near where it is to stop."""
        return self.arriving and math.hypot(*self.points[-1]) < tolerance


@dataclass
class Bypassed:
    """The stretch of a route that the detours now under way replaced."""

    route: Route
    first: float
    left_after: float
    """Metres of the route after the stretch."""
    clear_steps: int = 0

    @property
    def last(self) -> float:
        """The place where the stretch ends."""
        return self.route.length - self.left_after


class Leg:
    """Keeps track of the way that is left."""

    def __init__(
        self, points: Floats, final_yaw: float | None, tracked: bool, reverse: bool = False
    ) -> None:
        self.route = Route(points)
        self.final_yaw, self.tracked, self.reverse = final_yaw, tracked, reverse
        self.place, self.squeezing = 0.0, False
        self.bypassed: Bypassed | None = None
        self._as_joined: Route | None = None
        self._whole_m = 0.0
        self._lanes_tried, self._abandoned_m = 0, 0.0
        self._urgency, self._detour = 1.0, (0.0, 0.0)

    @property
    def remaining(self) -> float:
        """Metres left along the route."""
        return self.route.length - self.place

    @property
    def headway(self) -> float:
        """Metres done along this route and any given up before it."""
        return self._abandoned_m + self.place

    def gain(self, position: Floats) -> float:
        """Return the headway, less the way still to go to a route that is far off."""
        gap = math.dist(position, self.route.at(np.array([self.place]))[0])
        return self.headway - max(gap - _NEAR_ROUTE_M, 0.0)

    def update(self, position: Floats, step: float, top_speed: float) -> None:
        """Follow the robot along the route."""
        if self._as_joined:
            before, self.place = self.place, self.route.advance(self.place, position)
            if self.bypassed and self.remaining < self.bypassed.left_after:
                self.bypassed = None
            dawdling = self.place - before < _DAWDLING_SHARE * step * min(top_speed, self.remaining)
            change = _URGENCY_RISE_PER_S if dawdling else -_URGENCY_FALL_PER_S
            self._urgency = min(max(self._urgency + change * step, 1.0), _MAX_URGENCY)
        elif self.tracked:
            self.place = self.route.entry(position)
        else:
            self.route = Route(np.vstack([position, self.route.points[-1]]))
        if self._as_joined is None:
            self._as_joined, self._whole_m = self.route, self.route.length

    def continued_by(self, update: "Leg", position: Floats) -> "Leg":
        """Return an update, set to go on from here with the headway so far."""
        if self._as_joined is None:
            return update
        if update.tracked:
            update.place = update.route.rejoin(position, self.remaining)
        else:
            update.route = Route(np.vstack([position, update.route.points[-1]]))
        # A path that starts at the robot shows no way lost by backing out, but what is left does.
        headway = self._whole_m - update.remaining
        headway = headway if abs(headway - self.headway) < _REROUTED_M else self.headway
        update._as_joined, update._whole_m = update.route, headway + update.remaining
        update._abandoned_m, update._urgency = headway - update.place, self._urgency
        update._lanes_tried = self._lanes_tried
        return update

    def carry(self, motion: Pose) -> None:
        """Move it rigidly, keeping the place along it."""
        self.route = self.route.carried(motion)
        if self._as_joined:
            self._as_joined = self._as_joined.carried(motion)
        if self.bypassed:
            self.bypassed.route = self.bypassed.route.carried(motion)
        if self.final_yaw is not None:
            self.final_yaw += motion.yaw

    def splice(self, first: float, last: float, detour: Floats, *, loosely: bool = True) -> None:
        """Replace the route between two places ahead, by a way that may be followed `loosely`."""
        before, after = self.route.between(0.0, first), self.route.between(last, self.route.length)
        left, earlier = Route(after).length, self.bypassed or Bypassed(self.route, first, math.inf)
        self.bypassed = Bypassed(
            earlier.route, min(earlier.first, first), min(earlier.left_after, left)
        )
        self.route = Route(np.vstack([before, detour, after]))
        if loosely:
            begins = min(first, self._detour[0]) if self.place < self._detour[1] else first
            self._detour = (begins, self.route.length - left)

    def drop_detours(self, position: Floats) -> None:
        """Go back to the bypassed stretch."""
        if stretch := self.bypassed:
            headway, self.route, self.bypassed = self.headway, stretch.route, None
            if self.place > stretch.first:
                self.place = self.route.advance(
                    stretch.first, position, stretch.last - stretch.first
                )
            self._abandoned_m = headway - self.place
            self._detour = (stretch.first, min(self.place + 2 * _DETOUR_LEAD_M, stretch.last))

    def try_another_way(self, position: Floats, offset: float) -> None:
        """Approach a goal in a lane beside the straight line, which may be too slippery."""
        if self.tracked or not self._as_joined or self._lanes_tried == len(_LANES) or not offset:
            return
        (start, goal), length = self._as_joined.points, self._as_joined.length
        ahead = (goal - start) / max(length, 1e-9)
        here = float((position - start) @ ahead)
        if length - here < 2.0 * _LANE_EXIT_M:
            return
        aside = np.array([-ahead[1], ahead[0]]) * offset * _LANES[self._lanes_tried]
        ends = np.array([here - _LANE_RUN_UP_M, min(here + _LANE_LENGTH_M, length - _LANE_EXIT_M)])
        self.route = Route(np.vstack([position, start + ends[:, None] * ahead + aside, goal]))
        self._lanes_tried, self._abandoned_m, self.place = self._lanes_tried + 1, self.headway, 0.0
        self._detour, self.bypassed = (0.0, float(self.route.arc[-2])), None

    def guide(self, position: Floats, reach: float) -> Guide:
        """Return the next `reach` metres."""
        first = max(self.place - 0.5, 0.0)
        points = self.route.simplified_between(first, self.place + reach) - position
        ends_here = self.remaining <= reach
        detouring = self._detour[0] - _DETOUR_LEAD_M < self.place < self._detour[1]
        return Guide(
            points,
            self.place - first,
            self.tracked,
            ends_here,
            self.final_yaw,
            detouring,
            self._urgency,
            self.reverse,
            self.squeezing,
        )

    def reached(self, pose: Floats, velocity: Floats, settings: ControlSettings) -> bool:
        """Say whether the robot is at rest at the end, within tolerance."""
        turn = 0.0 if self.final_yaw is None else math.remainder(pose[2] - self.final_yaw, math.tau)
        return bool(
            self.remaining <= 2.0 * settings.position_tolerance + 0.5
            and math.dist(pose[:2], self.route.points[-1]) <= settings.position_tolerance
            and abs(turn) <= settings.heading_tolerance
            and math.hypot(velocity[0], velocity[1]) <= _AT_REST_SPEED
            and abs(velocity[2]) <= _AT_REST_TURN
        )
