"""Turns a mission, the estimator's belief and the LiDAR into one command for each step."""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from swmpo_ros.control import hindrances
from swmpo_ros.control.costs.batch import Cost, Grip
from swmpo_ros.control.detours.bending import bend_route
from swmpo_ros.control.hazard import Hazard
from swmpo_ros.control.keep_out import KeepOut
from swmpo_ros.control.mission import Mission, Status
from swmpo_ros.control.planner import COSTS, Plan, Planner
from swmpo_ros.control.recovery import BACKING_S, BACKING_SPEED, LOOKING_TURN_RATE, Recovery
from swmpo_ros.control.sampling import Bounds, feasible
from swmpo_ros.control.scene import NO_POINTS, field_reach, scene_of
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.control.warm_up import warm_up
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.inputs import ramp_limits
from swmpo_ros.dynamics.states import Start
from swmpo_ros.perception.poses import Pose
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.perception.surroundings import Surroundings
from swmpo_ros.perception.sweep import Sweep
from swmpo_ros.robot import CREEP_SPEED, CREEP_TURN_RATE, Robot
from swmpo_ros.support.arrays import Floats, Points

STUCK = "stuck"
"""How the reason begins when a mission fails for want of progress."""

_REVERSING_REACTION_S = 0.5
_MOST_BRIDGED_STEPS = 10
# Setting off takes a moment, which is not why a robot is stuck.
_LASTING_HINDRANCE_STEPS = 6
_LEAST_SLIDE_M = 0.01
_STANDING_SPEED, _STANDING_TURN_RATE = 0.05, 0.1


@dataclass(frozen=True)
class Decision:
    """A command, and why. Positions are in the odometry frame."""

    v: float
    w: float
    status: Status
    reason: str
    progress: float
    braking: float
    """Deceleration in m/s^2 that the present ground is believed to allow."""
    path: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    rollouts: Floats = field(default_factory=lambda: np.zeros((0, 0, 2)))
    costs: dict[str, float] = field(default_factory=dict)


class Controller:
    """Call `decide` once for each step that the estimator takes in."""

    def __init__(
        self,
        estimator: Estimator,
        robot: Robot,
        settings: ControlSettings,
        seed: int = 0,
        costs: Mapping[str, Cost] = COSTS,
    ) -> None:
        """Compile all kernels now, so that nothing compiles during control."""
        self._estimator, self._seed, self._costs = estimator, seed, costs
        self._mission: Mission | None = None
        self._recovery, self._hindrance, self._hindered_steps = Recovery(), "", 0
        self.surroundings = Surroundings(robot, settings.least_grip)
        self.keep_out: tuple[KeepOut, Pose] | None = None
        """Forbidden ground, and the pose of its grid in the odometry frame."""
        self.localised = False
        """The mission is in a frame such as `map`, whose transform makes up for slides."""
        self._hazard, self._slid = Hazard(), 0j
        self._forbidden = NO_POINTS
        self._status, self._reason, self._progress = Status.IDLE, "no goal", 0.0
        self._sent = deque([np.zeros(2, np.float32)] * _MOST_BRIDGED_STEPS, _MOST_BRIDGED_STEPS)
        self._frames = estimator.frames
        self.reconfigure(robot, settings)

    def reconfigure(self, robot: Robot, settings: ControlSettings) -> None:
        """Use other limits and settings from the next step on."""
        self._estimator.use(settings.foresight, settings.adaptation)
        planner = Planner(self._estimator, robot, settings, self._costs, self._seed)
        warm_up(planner, self._estimator.model, robot)
        self.surroundings.reconfigure(robot, settings.least_grip)
        self._robot, self._settings, self._planner = robot, settings, planner

    def follow(
        self,
        points: Floats,
        final_yaw: float | None = None,
        update: bool = False,
        headings: Floats | None = None,
    ) -> None:
        """Track an (n, 2) route to its end, in place of any earlier mission.

        An `update` goes on with the present mission's progress and its time spent stuck.
        `headings` (n,) say which legs are driven backwards, and are NaN where there is none.
        """
        self._begin(Mission(points, final_yaw, headings), update)

    def go_to(self, x: float, y: float, yaw: float | None = None, update: bool = False) -> None:
        """Drive to a goal by any way, as `follow` does along a route."""
        self._begin(Mission(np.array([[x, y]]), yaw), update)

    def carry(self, motion: Pose) -> None:
        """Move the mission rigidly, as when the frame that it was given in has moved."""
        if self._mission:
            self._mission.carry(motion)

    def way_left(self) -> tuple[float, float]:
        """Return the metres that are left of the mission, and the last speed commanded."""
        return self._mission.remaining if self._mission else 0.0, abs(float(self._sent[-1][0]))

    def cancel(self, reason: str = "cancelled") -> None:
        """End the mission, if there is one, and stop."""
        if self._mission:
            self._end(Status.CANCELLED, reason)

    def see(self, sweep: Sweep, time: float | None = None) -> None:
        """Take in a sweep made at a time on the steps' clock, by default the latest step's."""
        self._locate()
        self.surroundings.see(self._estimator.time if time is None else time, sweep)

    def passed_on(self, v: float, w: float) -> None:
        """Learn what the base was really sent for the last decision, if safety changed it."""
        self._sent[-1] = np.array([v, w], np.float32)

    def decide(
        self, held: bool = False, speed_scale: float = 1.0, latency: float = 0.0
    ) -> Decision:
        """Return the next command.

        `held` says that a safety stop holds the robot, and `latency` how old the latest step is.
        """
        measured, step = self._locate(), self._estimator.step
        bridged = min(max(round(latency / step), 0), _MOST_BRIDGED_STEPS)
        start = self._estimator.start(np.array(self._sent)[_MOST_BRIDGED_STEPS - bridged :])
        if start is None or measured is None:
            return self._decision(np.zeros(2), self._robot.max_deceleration)
        grip, mission = self._grip(start), self._mission
        self._make_up_for_slides()
        if mission:
            mission.update(start, step, self._robot, self._settings)
            self._progress = mission.progress
            if mission.reached(measured, self._settings):
                self._progress, mission = 1.0, None
                self._end(Status.REACHED, "at the goal")
        if mission is None or held:
            self._planner.reset()
            self._reason = "held by a stop" if mission else self._reason
            return self._decision(np.zeros(2), grip.present)
        return self._drive(start, mission, grip, speed_scale, self._estimator.time + bridged * step)

    def _drive(
        self, start: Start, mission: Mission, grip: Grip, speed_scale: float, time: float
    ) -> Decision:
        was_backing, settings = self._status is Status.RECOVERING, self._settings
        gain = mission.gain(start.pose[:2])
        self._status = self._recovery.update(start.pose, gain, self._estimator.step, settings)
        self._forbidden = self._forbidden_near(_pose_of(start).place)
        bounds = self._bounds(start, grip, speed_scale)
        if self._planner.slides_back(start):
            bounds = replace(bounds, span=np.zeros_like(bounds.span))
        if self._status is Status.FAILED:
            tried = ", and backing out did not help" if self._recovery.attempts else ""
            self._end(Status.FAILED, f"{STUCK}{tried}: {self._hindrance}")
            return self._decision(np.zeros(2), grip.present)
        if self._status is Status.RECOVERING:
            return self._recover(start, bounds, grip, mission.leg.reverse)
        if was_backing:
            mission.leg.try_another_way(start.pose[:2], settings.max_detour)
        plan = self._plan(start, mission, grip, bounds, time)
        if plan is None:
            self._end(Status.FAILED, "no rollout had a finite cost; check odometry and the model")
            return self._decision(np.zeros(2), grip.present)
        before, self._reason = (
            self._reason,
            "slowed: the situation is unknown" if self._estimator.unexplained else "",
        )
        if _standing(*plan.command) or _standing(*self._estimator.twist[::2]):
            told_to_move = not _standing(*plan.command)
            self._reason = hindrances.name(
                self.surroundings, self._forbidden, _pose_of(start), time, self._robot, told_to_move
            )
            if self._reason == hindrances.NO_PROGRESS and self._estimator.unexplained:
                self._reason += ", and the situation is unknown"
            self._hindered_steps = self._hindered_steps + 1 if self._reason == before else 0
            if self._hindered_steps >= _LASTING_HINDRANCE_STEPS:
                self._hindrance = self._reason
        return self._decision(plan.command, grip.present, plan)

    def _grip(self, start: Start) -> Grip:
        grip, ground = self._planner.grip(start), self._estimator.ground
        metres = math.hypot(*start.velocity[:2]) * self._estimator.step
        self._hazard.update(ground.grip if ground else grip.present, metres)
        hazard = self._hazard.per_metre(self._settings.slippery_spacing)
        # The belief over modes expects as much ice as is usual, wherever it is.
        rarity = 1.0 if self._estimator.unexplained else min(hazard / grip.hazard, 1.0)
        odds = grip.doubt * rarity
        return replace(grip, hazard=hazard, doubt=odds / (odds + 1.0 - grip.doubt))

    def _make_up_for_slides(self) -> None:
        """Keep the mission where it lies on the ground, while the odometry's frame slides."""
        slide = self._estimator.sliding.slid - self._slid
        if abs(slide) > _LEAST_SLIDE_M:
            self._slid += slide
            if self._mission and self._settings.dead_reckoning and not self.localised:
                self._mission.shift(Pose(-slide, 0.0))

    def _begin(self, mission: Mission, update: bool) -> None:
        present = self._locate()
        if update and self._mission and present:
            self._mission = self._mission.continued_by(mission, present.pose[:2])
            return
        self._mission, self._recovery, self._hindrance = mission, Recovery(), hindrances.NO_PROGRESS
        self._status, self._reason, self._progress = Status.DRIVING, "", 0.0

    def _end(self, status: Status, reason: str) -> None:
        self._mission, self._status, self._reason = None, status, reason
        self._planner.reset()

    def _locate(self) -> Start | None:
        """Keep the surroundings in step with the estimator, and return its latest state."""
        # The stream's very first frame ends no earlier one.
        if self._frames and self._frames != self._estimator.frames:
            self.surroundings.clear()
            self._slid = 0j
            self.cancel("the pose or the time jumped")
        self._frames, present = self._estimator.frames, self._estimator.present
        if present:
            self.surroundings.locate(self._estimator.time, _pose_of(present))
        return present

    def _reach(self) -> float:
        return self._robot.max_speed * self._settings.horizon * self._estimator.step + 1.0

    def _forbidden_near(self, place: complex) -> Points:
        if self.keep_out is None:
            return NO_POINTS
        (grid, pose), reach = self.keep_out, field_reach(self._reach(), self._robot, self._settings)
        return pose.outward(grid.border(pose.inward(place), math.sqrt(2.0) * reach))

    def _bounds(self, start: Start, grip: Grip, speed_scale: float) -> Bounds:
        robot, settings, estimator = self._robot, self._settings, self._estimator
        space, top = self.surroundings.space, np.array([robot.max_speed, robot.max_turn_rate])
        if estimator.ensemble:
            top = np.minimum(top, estimator.ensemble.trusted_commands)
        top[0] *= min(speed_scale, settings.unknown_speed_scale if estimator.unexplained else 1.0)
        if space.unproven:
            top = np.minimum(top, [CREEP_SPEED, CREEP_TURN_RATE])
        room = hindrances.room_behind(self.surroundings, _pose_of(start), robot)
        room = min(room, robot.outline.room_along(_pose_of(start).inward(self._forbidden), -1 + 0j))
        room = max(room - settings.clearance - CELL_M, 0.0)
        stoppable = min(math.sqrt(grip.present * room), room / _REVERSING_REACTION_S)
        reverse = min(robot.max_reverse_speed, top[0], stoppable)
        # Without a LiDAR, as in a program of the user's own, nothing is known to be in the way.
        forward = top[0] if space.open_ahead or not self.surroundings.views else 0.0
        return Bounds(
            self._sent[-1],
            np.array([[-reverse, forward], [-top[1], top[1]]], np.float32),
            ramp_limits(robot, estimator.step),
            np.array([settings.speed_deadband, settings.turn_deadband], np.float32),
            estimator.trim,
        )

    def _recover(self, start: Start, bounds: Bounds, grip: Grip, reversing: bool) -> Decision:
        self._planner.reset()
        attempt, settings = self._recovery.attempts, self._settings
        speed = max(BACKING_SPEED, settings.speed_deadband)
        wanted, action = [speed if reversing else -speed, 0.0], "backing out"
        ahead = _pose_of(start).inward(self._forbidden)
        if (
            self._hindrance == hindrances.UNSEEN
            and attempt % 2
            and hindrances.room_to_turn(self.surroundings, _pose_of(start), self._robot)
        ):
            wanted, action = [0.0, max(LOOKING_TURN_RATE, settings.turn_deadband)], "looking round"
        elif reversing and self._robot.outline.room_along(ahead, 1 + 0j) < speed * BACKING_S:
            wanted, action = [0.0, 0.0], "the costmap forbids the way back"
        elif not bounds.span[0, int(reversing)]:
            action = "the way back is not seen to be free"
        self._reason = f"stuck: {self._hindrance}; {action} (attempt {attempt})"
        command = feasible(np.array(wanted)[None, :, None], bounds)[0, :, 0]
        return self._decision(command, grip.present)

    def _plan(
        self, start: Start, mission: Mission, grip: Grip, bounds: Bounds, time: float
    ) -> Plan | None:
        robot, settings, position = self._robot, self._settings, start.pose[:2]
        reach = self._reach()
        scene = scene_of(self.surroundings, start, time, robot, settings, reach, self._forbidden)
        bend_route(mission.leg, position, scene.lasting, robot.outline, settings)
        return self._planner.plan(start, mission.leg.guide(position, reach), scene, grip, bounds)

    def _decision(self, command: Floats, braking: float, plan: Plan | None = None) -> Decision:
        self._sent.append(command.astype(np.float32))
        # float32 may round a limit upwards.
        v = min(max(float(command[0]), -self._robot.max_reverse_speed), self._robot.max_speed)
        w = min(max(float(command[1]), -self._robot.max_turn_rate), self._robot.max_turn_rate)
        details = (plan.path, plan.rollouts, plan.costs) if plan else ()
        return Decision(v, w, self._status, self._reason, self._progress, braking, *details)


def _pose_of(start: Start) -> Pose:
    return Pose(complex(*start.pose[:2]), float(start.pose[2]))


def _standing(speed: float, turn_rate: float) -> bool:
    return abs(speed) < _STANDING_SPEED and abs(turn_rate) < _STANDING_TURN_RATE
