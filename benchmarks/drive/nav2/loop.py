"""Nav2 in the place of our controller, with the same sensors and the same gate."""

import math
from collections import deque

import numpy as np

from benchmarks.drive.nav2.server import Nav2Server
from benchmarks.drive.nav2_settings import PATH_SPACING_M
from swmpo_ros.control.controller import Decision
from swmpo_ros.control.mission import Status
from swmpo_ros.control.route import Route
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.learning.episode import Task, laps_of
from swmpo_ros.learning.loop import Loop
from swmpo_ros.logs.steps import PLANAR
from swmpo_ros.perception.poses import Pose, along_arc
from swmpo_ros.sim.simulator import Simulator

# A lap ends where it begins, so Nav2 would take a whole one as done. It gets this much at a time.
_PATH_M, _RENEWED_AFTER_M = 35.0, 20.0
_SKIPPABLE_M = 4.0
# As nav2_bringup's progress checker has it.
_STALL_M, _STALL_S = 0.5, 10.0


class RollingPath:
    """Keeps the server supplied with the stretch of a route that lies ahead."""

    def __init__(self, server: Nav2Server, route: Route) -> None:
        self._server, self._route = server, route
        self.place, self._sent_from = 0.0, -math.inf

    def update(self, pose: Pose) -> None:
        """Take the robot's pose."""
        route, position = self._route, np.array([pose.place.real, pose.place.imag])
        self.place = route.advance(self.place, position, _SKIPPABLE_M)
        unsent = self._sent_from + _PATH_M < route.length
        if unsent and self.place > self._sent_from + _RENEWED_AFTER_M:
            # From a little behind, and on one grid, so that Nav2 sees no change near the robot.
            self._sent_from = max(math.floor(self.place) - 1.0, 0.0)
            places = self._sent_from + np.arange(0.0, _PATH_M, PATH_SPACING_M)
            self._server.follow(route.at(places[places < route.length + PATH_SPACING_M]))


class Nav2Loop(Loop):
    """It drives the task's laps. Unless `gated`, its commands go straight to the base."""

    def __init__(self, simulator: Simulator, server: Nav2Server, task: Task, gated: bool) -> None:
        self._server, self._gated, self._route = server, gated, laps_of(task)
        self._path = RollingPath(server, self._route)
        self._pose, self._twist = Pose(0j, 0.0), [0.0, 0.0, 0.0]
        super().__init__(simulator, Estimator(None), task.robot, task.control, task.seed)
        self._places: deque[complex] = deque(maxlen=round(_STALL_S / self.step))

    def decide(self) -> Decision:
        """Let Nav2 run one cycle."""
        if self._gated:
            return super().decide()
        decision = self._plan(False, self._simulator.latency)
        self.gate.command = decision.v, decision.w
        return decision

    def _look(self) -> None:
        if self._gated:
            super()._look()

    def _plan(self, held: bool, latency: float) -> Decision:
        if len(self.steps):
            x, y, yaw = self.steps.pose[-1, PLANAR].tolist()
            v, _, w = self._twist = np.nan_to_num(self.steps.twist[-1, PLANAR]).tolist()
            # Late odometry is carried on to the present, as the filter on a Nav2 robot would.
            late, since = Pose(complex(x, y), yaw), along_arc(v * latency, w * latency)
            self._pose = Pose(late.outward(since.place), yaw + since.yaw)
        frame = self._simulator.frame
        self._server.show(frame.time, self._pose, self._twist, frame.scan)
        self._path.update(self._pose)
        command, status, reason = self._server.command(), Status.DRIVING, ""
        self._places.append(self._pose.place)
        if command is None:
            reason = self._server.last_word
            status = Status.REACHED if reason.startswith("Reached") else Status.FAILED
        elif self._stalled():
            status, reason = Status.FAILED, "held by the gate" if held else "stalled"
        v, w = command or (0.0, 0.0)
        progress = self._path.place / self._route.length
        return Decision(v, w, status, reason, progress, self._robot.max_deceleration)

    def _stalled(self) -> bool:
        places = self._places
        return len(places) == places.maxlen and all(abs(at - places[0]) < _STALL_M for at in places)
