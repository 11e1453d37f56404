"""Judges a command against the surroundings: stop, or go no faster than this."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from swmpo_ros.perception.movers import Movers
from swmpo_ros.perception.poses import along_arc
from swmpo_ros.perception.surroundings import Surroundings
from swmpo_ros.robot import CREEP_SPEED, CREEP_TURN_RATE, SQUEEZED_SHARE, Robot
from swmpo_ros.safety.braking import meets_a_mover, stoppable_speed
from swmpo_ros.safety.collision import REACTION_S, on_collision_course
from swmpo_ros.safety.limits import ZERO, Command, scaled_into
from swmpo_ros.safety.settings import SafetySettings
from swmpo_ros.safety.stops import COLLISION_COURSE, TOO_CLOSE, UNSEEN_SPACE, Stop

# From the centre of an unknown cell, so about its edge.
_UNKNOWN_MARGIN_M = 0.04
# Only the near side of a moving thing is seen, and its velocity is an estimate.
_MOVER_MARGIN_M = 0.1
# A measured speed is noisy.
_CREEPING_BELOW = 1.5 * CREEP_SPEED
_SLIDING_SPEED = 0.2
# A base that turns on the spot is told no more than this.
_ON_THE_SPOT_SPEED = 0.02


class Measured(NamedTuple):
    """As last measured, `age` seconds ago."""

    speed: float
    velocity: complex
    """In the base frame, from the poses alone."""
    turn_rate: float
    age: float


class Way:
    """The surroundings in the base frame, as of the latest odometry."""

    def __init__(self, surroundings: Surroundings, robot: Robot, settings: SafetySettings) -> None:
        self._robot, self._settings, self._space = robot, settings, surroundings.space
        time = surroundings.poses.latest
        pose, movers = surroundings.poses.at(time), surroundings.movers.at(time)
        seen = np.concatenate([surroundings.obstacles.points, surroundings.unplaced()])
        self._obstacles, self._unknown = pose.inward(seen), pose.inward(self._space.frontier)
        self._movers = Movers(pose.inward(movers.points), pose.turned_in(movers.velocities))
        self.clearance = float(robot.outline.clearances(self._obstacles).min(initial=math.inf))

    def judge(self, wanted: Command, present: Command, motion: Measured) -> Command | Stop:
        """Return `wanted`, slowed as far as needed, or why the robot must stop instead."""
        too_close = self.clearance < self._settings.stop_distance
        if not self.clearance or (too_close and abs(present[0]) > CREEP_SPEED):
            return TOO_CLOSE
        if wanted == ZERO:
            return ZERO
        if self._space.unproven or self.clearance < 2 * self._settings.stop_distance:
            wanted = scaled_into(wanted, CREEP_SPEED, CREEP_TURN_RATE)
        if abs(wanted[0]) > CREEP_SPEED:
            # Until this command acts, the robot goes no faster than it does or was last told to.
            speed = math.copysign(max(abs(present[0]), CREEP_SPEED), wanted[0])
            top_speed = self._top_speed(self._expected((speed, wanted[1]), motion), motion)
            wanted = scaled_into(wanted, max(top_speed, CREEP_SPEED), math.inf)
        stop = self._objection(wanted, motion)
        return TOO_CLOSE if too_close and stop is COLLISION_COURSE else stop or wanted

    def _expected(self, command: Command, motion: Measured) -> Command:
        """Return how the robot may move under a command, at the worst."""
        (v, w), robot = command, self._robot
        if v:
            v = math.copysign(max(abs(v), min(motion.speed, 2 * robot.max_speed)), v)
        # A skid-steer base turns less than it is told to.
        return v, (w + min(max(motion.turn_rate, -robot.max_turn_rate), robot.max_turn_rate)) / 2

    def _top_speed(self, expected: Command, motion: Measured) -> float:
        (v, w), robot, grip = expected, self._robot, self._settings.least_grip
        margin, lead = 2 * self._settings.stop_distance, motion.age + REACTION_S
        braking_from = along_arc(v * lead, w * lead)
        points = braking_from.inward(np.concatenate([self._obstacles, self._unknown]))
        courses = [complex(math.copysign(1.0, v))]
        if abs(motion.velocity.imag) > _SLIDING_SPEED:
            courses.append(braking_from.turned_in(motion.velocity))
        if len(self._movers.points):
            then = self._movers.points + lead * self._movers.velocities
            later = Movers(
                braking_from.inward(then),
                braking_from.turned_in(self._movers.velocities),
            )
            if meets_a_mover(later, complex(v), robot, grip, margin + _MOVER_MARGIN_M):
                return 0.0
        return min(stoppable_speed(points, c / abs(c), robot, grip, margin) for c in courses)

    def _objection(self, wanted: Command, motion: Measured) -> Stop | None:
        settings, space, expected = self._settings, self._space, self._expected(wanted, motion)
        soon, margin = settings.time_to_collision, 2 * settings.stop_distance
        at_rest = REACTION_S + CREEP_SPEED / settings.least_grip
        at_rest += abs(expected[0]) / self._robot.max_deceleration
        meets = partial(on_collision_course, motion=expected, robot=self._robot, age=motion.age)
        swing = abs(expected[1]) * self._robot.outline.radius * REACTION_S
        beside = SQUEEZED_SHARE * margin + swing if abs(expected[0]) < _CREEPING_BELOW else math.inf
        if meets(self._obstacles, horizon=soon, margin=margin, side_margin=beside):
            return COLLISION_COURSE
        if meets(self._movers, horizon=max(soon, at_rest), margin=margin + _MOVER_MARGIN_M):
            return COLLISION_COURSE
        if meets(self._unknown, horizon=REACTION_S, margin=_UNKNOWN_MARGIN_M):
            return UNSEEN_SPACE
        in_view = space.open_ahead if wanted[0] > 0.0 else space.open_behind
        return None if in_view or abs(wanted[0]) <= _ON_THE_SPOT_SPEED else UNSEEN_SPACE
