"""A unicycle among boxes, in lock step with the controller and the safety gate."""

import math
from collections import Counter, deque

import numpy as np
import pytest

from benchmarks.faults.scenery import all_round, ranges_to, walls_round
from swmpo_ros.control.controller import Controller
from swmpo_ros.control.mission import Status
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.learning.untrained.learner import Learner
from swmpo_ros.logs.scan import Scan
from swmpo_ros.logs.steps import Steps
from swmpo_ros.perception.clouds import perceive_cloud
from swmpo_ros.perception.poses import Pose, along_arc
from swmpo_ros.perception.scans import perceive_scan
from swmpo_ros.perception.settings import LidarSettings
from swmpo_ros.robot import Robot, ramped
from swmpo_ros.safety.feed import Moment
from swmpo_ros.safety.gate import SafetyGate
from swmpo_ros.safety.settings import SafetySettings

TICK, TICKS = 0.02, 5
YARD = walls_round(3, 26 + 20j)


class Sensors:
    @staticmethod
    def flat(edit=None, least=0.1, span=math.tau, beams=720):
        """`edit(ranges, bearings, random)` changes the ranges in place."""
        bearings = all_round(beams) * span / math.tau

        def sweep(boxes, pose, random):
            ranges = ranges_to(boxes, pose, 0.3, bearings, 0 * bearings)
            ranges = ranges + random.normal(0, 0.005, beams)
            ranges[ranges < least] = np.nan
            if edit:
                edit(ranges, bearings, random)
            return perceive_scan(Scan(ranges, bearings[0], span / beams, least, 30.0))

        return sweep

    @staticmethod
    def spinning(
        edit=None, least=0.2, height=0.35, field=(-15, 15), rings=16, stated=True, standing_on=None
    ):
        bearings, elevations = np.meshgrid(all_round(400), np.radians(np.linspace(*field, rings)))
        bearings, elevations = bearings.ravel(), elevations.ravel()
        rays = np.column_stack([np.cos(bearings), np.sin(bearings), np.tan(elevations)])
        floor, raised = ([standing_on], standing_on.heights[1]) if standing_on else ([], 0.0)
        settings = LidarSettings(lidar_z=height * stated)

        def sweep(boxes, pose, random):
            ranges = ranges_to(boxes + floor, pose, height + raised, bearings, elevations)
            ranges = ranges + random.normal(0, 0.008, len(rays))
            if edit:
                edit(ranges, bearings, random)
            kept = (ranges > least) & (ranges < 50.0)
            return perceive_cloud(rays[kept] * ranges[kept, None], settings)

        return sweep


class Yard:
    """With `rogue`, that command replaces the controller's. `reported` may falsify the pose."""

    def __init__(
        self,
        boxes=(),
        lidar=None,
        *,
        speed=0.5,
        grip=4.0,
        lag=0.0,
        rogue=None,
        reported=None,
        walls=True,
        gated=True,
        footprint="",
    ):
        self.robot = Robot(max_speed=speed, footprint=footprint)
        self.estimator = Learner(self.robot)
        self.controller = Controller(self.estimator, self.robot, ControlSettings())
        self.gate = SafetyGate(self.robot, SafetySettings())
        self.gate.active, self.gated = True, gated
        self.boxes, self.walls = list(boxes), YARD * walls
        self.lidar, self.rogue, self.grip, self.lag = lidar or Sensors.flat(), rogue, grip, lag
        self.reported = reported or (lambda yard: yard.pose)
        self.pose, self.v, self.w, self.time = Pose(0j, 0.0), 0.0, 0.0, 0.0
        self.obeys, self.travelled, self.fastest, self.gap, self.hit_at = True, 0.0, 0.0, 9.0, None
        self.stops, self.reasons, self.decision = Counter(), Counter(), None
        self.random, self.sent = np.random.default_rng(0), deque([(0.0, 0.0)] * TICKS)
        self._late, self._ticks, self._command = deque(), 0, (0.0, 0.0)
        self.run(0.3 + lag, idle=True)

    @property
    def reached(self):
        return self.decision.status is Status.REACHED and self.hit_at is None

    def follow(self, *corners, seconds=30):
        points = np.array(corners, complex)
        self.controller.follow(np.column_stack([points.real, points.imag]))
        return self.run(seconds)

    def go_to(self, place, seconds=30):
        self.controller.go_to(complex(place).real, complex(place).imag)
        return self.run(seconds)

    def run(self, seconds, idle=False):
        for _ in range(round(seconds * 10)):
            for _ in range(TICKS):
                self._move()
                self._sense()
            self._decide(idle)
            ended = self.decision.status in (Status.REACHED, Status.FAILED, Status.CANCELLED)
            if self.hit_at is not None or (ended and not (idle or self.rogue)):
                break
        return self

    def _move(self):
        self.sent.append(self._command)
        v, w = self.sent.popleft() if self.obeys else (0.0, 0.0)
        self.v = ramped(self.v, v, min(2.0, self.grip) * TICK, self.grip * TICK)
        self.w = ramped(self.w, w, 4.0 * TICK, 4.0 * TICK)
        moved = along_arc(self.v * TICK, self.w * TICK)
        self.pose = Pose(self.pose.outward(moved.place), self.pose.yaw + moved.yaw)
        self.time, self._ticks = self.time + TICK, self._ticks + 1
        self.travelled += abs(self.v) * TICK
        self.fastest = max(self.fastest, abs(self.v))
        low = [box.at(self.time) for box in self.boxes if box.heights[0] < 1.0]
        gap = min((box.gap(self.pose, self.robot) for box in low), default=9.0)
        self.gap = min(self.gap, gap)
        if not gap and self.hit_at is None:
            self.hit_at = abs(self.v)

    def _sense(self):
        boxes = [box.at(self.time) for box in self.boxes] + self.walls
        sweep = None if self._ticks % TICKS else self.lidar(boxes, self.pose, self.random)
        self._late.append((self.time, self.reported(self), self.v, self.w, self._command, sweep))
        now = Moment(self.time, 1.0 + self.time)
        while self._late and self._late[0][0] + self.lag <= self.time + 1e-6:
            time, pose, v, w, command, sweep = self._late.popleft()
            self.gate.odometry(1.0 + time, pose, 0.0, now)
            if sweep:
                first = np.array([not self.estimator.frames])
                place = np.array([[pose.place.real, pose.place.imag, 0, 0, 0, pose.yaw]])
                motion = np.array([command]), place, np.array([[v, 0, 0, 0, 0, w]])
                imu = np.zeros((1, 10, 6))
                self.estimator.update(Steps(np.array([time]), *motion, imu, ~first, first))
                self.controller.see(sweep)
                self.gate.see(1.0 + time, sweep, now)
                self.gate.check(now)

    def _decide(self, idle):
        gate, now = self.gate, Moment(self.time, 1.0 + self.time)
        held = self.gated and bool(gate.stops)
        self.decision = self.controller.decide(held=held, latency=self.lag)
        self._command = (
            self.rogue if self.rogue and not idle else (self.decision.v, self.decision.w)
        )
        self.reasons[self.decision.reason] += 1
        self.estimator.study()
        if self.gated:
            gate.request(now.clock, self._command, now)
            self._command = gate.command
            self.controller.passed_on(*gate.command)
            self.stops.update(() if idle else gate.stops)


@pytest.fixture
def yard():
    return Yard


@pytest.fixture
def sensors():
    return Sensors
