"""Sensing, deciding and moving in the lock-step simulator, through the objects of the nodes."""

import math
from typing import Protocol

import numpy as np

from swmpo_ros.control.controller import Controller, Decision
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.logs.aligner import Aligner
from swmpo_ros.logs.steps import PLANAR, POSE_AT, TWIST_AT
from swmpo_ros.perception.poses import Pose
from swmpo_ros.perception.scans import perceive_scan
from swmpo_ros.robot import Robot
from swmpo_ros.safety.feed import Moment
from swmpo_ros.safety.gate import SafetyGate
from swmpo_ros.safety.settings import SafetySettings
from swmpo_ros.safety.stops import FALSE_ODOMETRY
from swmpo_ros.sim.simulator import Frame

# A zero stamp means "no clock yet".
_START_S = 1.0


class Plant(Protocol):
    """What a loop needs of a `Simulator`."""

    frame: Frame

    @property
    def latency(self) -> float:
        """Seconds from an odometry's stamp to its arrival."""

    def step(self, v: float, w: float, duration: float) -> Frame:
        """Send a command, then let time pass."""


class Loop:
    """Call `decide`, `move` and `sense` in turn. Without a LiDAR, the gate only passes on."""

    def __init__(
        self,
        simulator: Plant,
        estimator: Estimator,
        robot: Robot,
        settings: ControlSettings,
        seed: int = 0,
        safety: SafetySettings | None = None,
    ) -> None:
        self.controller, self.step = Controller(estimator, robot, settings, seed), estimator.step
        self.gate = SafetyGate(robot, safety or SafetySettings(least_grip=settings.least_grip))
        self.gate.active = True
        self._simulator, self._estimator, self._robot = simulator, estimator, robot
        self._aligner = Aligner(estimator.step)
        self.sense()

    def sense(self) -> None:
        """Take in the simulator's latest frame, and leave its `steps` and their `labels`."""
        frame = self._simulator.frame
        self.steps = self._aligner.push(frame.arrived)
        self.labels = self._estimator.update(self.steps)
        self._look()

    def _look(self) -> None:
        """Show the gate the odometry, and the gate and the controller the scan."""
        frame = self._simulator.frame
        for sample in frame.arrived[np.isfinite(frame.arrived[:, POSE_AT.start])]:
            x, y, yaw = sample[POSE_AT][PLANAR].tolist()
            stamp, now = _moment(sample[0]).clock, _moment(sample[0] + self._simulator.latency)
            speed = math.hypot(*np.nan_to_num(sample[TWIST_AT][:2]))
            self.gate.odometry(stamp, Pose(complex(x, y), yaw), speed, now)
        now = _moment(frame.time)
        if frame.scan:
            sweep = perceive_scan(frame.scan, robot=self._robot)
            self.controller.see(sweep, frame.time)
            self.gate.see(now.clock, sweep, now)
            self.gate.check(now)

    def decide(self) -> Decision:
        """Plan, and pass the command through the gate."""
        gate, frame, latency = self.gate, self._simulator.frame, self._simulator.latency
        if not frame.scan:
            decision = self._plan(False, latency)
            gate.command = decision.v, decision.w
            return decision
        for stop in gate.stops:
            if stop.cause == FALSE_ODOMETRY:
                self.controller.cancel(stop.explanation)
        decision = self._plan(bool(gate.stops), latency)
        now = _moment(frame.time)
        gate.request(now.clock, (decision.v, decision.w), now)
        self.controller.passed_on(*gate.command)
        return decision

    def _plan(self, held: bool, latency: float) -> Decision:
        return self.controller.decide(held=held, latency=latency)

    def move(self) -> Frame:
        """Let a step pass under the gate's command."""
        self._estimator.study()
        return self._simulator.step(*self.gate.command, self.step)


def _moment(time: float) -> Moment:
    return Moment(float(time), _START_S + float(time))
