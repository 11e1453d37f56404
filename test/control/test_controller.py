"""The controller in closed loop with a unicycle that obeys after one step."""

import math

import numpy as np
import pytest

from benchmarks.faults.scenery import sweep_of
from swmpo_ros.control.controller import Controller
from swmpo_ros.control.keep_out import KeepOut
from swmpo_ros.control.mission import Status
from swmpo_ros.control.planner import COSTS
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.states import Y
from swmpo_ros.errors import InputError
from swmpo_ros.logs.steps import Steps
from swmpo_ros.perception.poses import Pose
from swmpo_ros.robot import Robot, ramped
from swmpo_ros.support.polylines import distances_to_rectangle

FAST = Robot(max_speed=2.0)
ENDED = (Status.REACHED, Status.FAILED, Status.CANCELLED)


class Unicycle:
    def __init__(self, robot=FAST, obstacles=(), costs=COSTS, origin=0j, **settings):
        self.estimator = Estimator(None)
        self.controller = Controller(self.estimator, robot, ControlSettings(**settings), 0, costs)
        self.obstacles = np.array(obstacles, complex)
        self.free_range = 20.0
        self.place, self.yaw, self.time, self.stuck = origin, 0.0, 0.0, False
        self.motion, self.sent = np.zeros(2), np.zeros(2)
        self.places, self.decisions = [], []
        self.sense(new_frame=True)

    def sense(self, new_frame=False):
        pose = np.array([[self.place.real, self.place.imag, 0, 0, 0, self.yaw]])
        twist = np.array([[self.motion[0], 0, 0, 0, 0, self.motion[1]]])
        flags = np.array([not new_frame]), np.array([new_frame])
        imu = np.zeros((1, 10, 6))
        self.estimator.update(
            Steps(np.array([self.time]), self.sent[None], pose, twist, imu, *flags)
        )
        seen = (self.obstacles - self.place) * np.exp(-1j * self.yaw)
        self.controller.see(sweep_of(seen, self.free_range))

    def run(self, seconds, **options):
        for _ in range(round(seconds * 10)):
            decision = self.controller.decide(**options)
            self.decisions.append(decision)
            before, self.motion = self.motion, self.sent * (not self.stuck)
            self.sent = np.array([decision.v, decision.w])
            v, w = (before + self.motion) / 2
            self.place += 0.1 * v * np.exp(1j * (self.yaw + 0.05 * w))
            self.yaw, self.time = self.yaw + 0.1 * w, self.time + 0.1
            self.places.append(self.place)
            self.sense()
            if decision.status in ENDED:
                break
        return decision

    @property
    def commands(self):
        return np.array([(each.v, each.w) for each in self.decisions])


def post(centre, radius=0.3):
    return centre + radius * np.exp(1j * np.linspace(0, math.tau, 40))


def test_it_does_not_move_without_a_goal():
    robot = Unicycle()
    assert robot.run(1).status is Status.IDLE
    assert not robot.commands.any()


@pytest.mark.parametrize("speed", [0.5, 2.0])
@pytest.mark.parametrize(
    "goal", [(4, 0, None), (2, 3, -2.0), (-3, 0, 0.0), (0, 0.4, 0.0), (0, 0, 3)]
)
def test_it_reaches_goals_all_round_within_tolerance_and_limits(goal, speed):
    robot = Unicycle(Robot(max_speed=speed))
    robot.controller.go_to(*goal)
    assert robot.run(25).status is Status.REACHED
    assert all(each.status is not Status.RECOVERING for each in robot.decisions)
    assert abs(robot.place - complex(*goal[:2])) < 0.21
    assert goal[2] is None or abs(math.remainder(robot.yaw - goal[2], math.tau)) < 0.23
    (v, w), before = robot.commands[:-1].T, np.vstack([[0, 0], robot.commands[:-2]])
    assert -0.5 <= v.min() <= v.max() <= speed
    assert v == pytest.approx(
        [ramped(*pair, 0.2, 0.4) for pair in zip(before[:, 0], v, strict=True)], abs=1e-5
    )
    assert np.abs(w - before[:, 1]).max() < 0.4 + 1e-5


def test_a_straight_is_driven_without_wobble_or_overshoot_far_from_the_origin():
    origin = 5e5 + 4e6j
    robot = Unicycle(origin=origin)
    robot.controller.follow(
        np.linspace([0, 0], [20, 0], 400) + np.array([origin.real, origin.imag])
    )
    assert robot.run(20).status is Status.REACHED
    places = np.array(robot.places) - origin
    assert np.abs(places.imag).max() < 0.03
    assert places.real.max() < 20.1
    assert np.abs(robot.commands[:80, 1]).max() < 0.1


@pytest.mark.parametrize(
    "route",
    [
        [(0, 0), (4, 0), (4, 4), (0, 4), (0, 0)],
        [(0, 0), (5, 0), (5, 0.6), (0, 0.6)],
        [(0, 0), (4, 0), (0, 0)],
        [(0, 0), (4, 4), (4, 0), (0, 4)],
    ],
    ids=["lap", "hairpin", "there and back", "crossing"],
)
def test_no_part_of_a_route_is_skipped(route):
    robot = Unicycle()
    robot.controller.follow(np.array(route, float))
    assert robot.run(40).status is Status.REACHED
    assert max(np.abs(np.array(robot.places) - complex(*corner)).min() for corner in route) < 0.6


@pytest.mark.parametrize("tracked", [True, False])
def test_it_passes_an_obstacle_on_the_way(tracked):
    robot = Unicycle(obstacles=post(5.0))
    if tracked:
        robot.controller.follow(np.array([[0.0, 0.0], [10.0, 0.0]]))
    else:
        robot.controller.go_to(10.0, 0.0)
    assert robot.run(20).status is Status.REACHED
    assert np.abs(np.array(robot.places) - 5.0).min() > 0.3 + 0.215 + 0.1


def test_it_stops_before_a_wall_and_gives_up():
    robot = Unicycle(obstacles=5.0 + 1j * np.linspace(-12, 12, 400))
    robot.controller.follow(np.array([[0.0, 0.0], [10.0, 0.0]]))
    assert robot.run(150).status is Status.FAILED
    assert np.real(robot.places).max() < 5.0 - 0.254 - 0.1


@pytest.mark.parametrize("sees_behind", [True, False])
def test_when_stuck_it_backs_out_only_into_space_seen_free_and_then_fails(sees_behind):
    robot = Unicycle()
    robot.stuck = True
    if not sees_behind:
        robot.free_range = np.where(np.abs(np.arange(360) - 180) < 100, 10.0, 0.0)
        robot.time += 0.1
        robot.sense(new_frame=True)
    robot.controller.go_to(5.0, 0.0)
    decision = robot.run(40)
    assert (decision.status, decision.v) == (Status.FAILED, 0.0)
    assert "stuck" in decision.reason
    assert any(each.status is Status.RECOVERING for each in robot.decisions)
    assert (robot.commands[:, 0].min() < -0.2) == sees_behind
    assert sees_behind or robot.commands[:, 0].min() == 0.0


def test_a_safety_stop_holds_it_still_without_counting_as_stuck():
    robot = Unicycle()
    robot.controller.go_to(2.0, 0.0)
    assert robot.run(30, held=True).status is Status.DRIVING
    assert not robot.commands.any()
    assert robot.run(10).status is Status.REACHED


def test_a_new_goal_preempts_and_cancelling_stops():
    robot = Unicycle()
    robot.controller.go_to(20.0, 0.0)
    robot.run(2)
    robot.controller.go_to(4.0, 10.0)
    robot.run(3)
    assert robot.place.imag > 1.5
    robot.controller.cancel("asked to")
    decision = robot.run(1)
    assert (decision.status, decision.reason, decision.v) == (Status.CANCELLED, "asked to", 0.0)


def test_a_jump_cancels_the_goal():
    robot = Unicycle()
    robot.controller.go_to(20.0, 0.0)
    robot.run(1)
    robot.sense(new_frame=True)
    assert robot.run(1).status is Status.CANCELLED


def test_no_command_falls_inside_the_deadband():
    robot = Unicycle(speed_deadband=0.1, turn_deadband=0.2)
    robot.controller.go_to(1.5, 1.0, 2.0)
    assert robot.run(25).status is Status.REACHED
    size = np.abs(robot.commands)
    assert ((size == 0) | (size >= np.array([0.1, 0.2]) - 1e-6)).all()


def test_if_no_rollout_is_finite_it_stops_and_says_why():
    robot = Unicycle(costs={"broken": lambda batch: np.full(batch.states.shape[2], np.nan)})
    robot.controller.go_to(5.0, 0.0)
    decision = robot.run(1)
    assert (decision.status, decision.v, decision.w) == (Status.FAILED, 0.0, 0.0)
    assert "finite" in decision.reason


def test_a_users_cost_changes_the_way_and_is_reported():
    def keep_left(batch):
        return 0.2 * np.abs(batch.mean_states[:, Y] + batch.pose[1] - 1.0).sum(axis=0)

    robot = Unicycle(costs={**COSTS, "keep_left": keep_left})
    robot.controller.go_to(30.0, 0.0)
    assert "keep_left" in robot.run(5).costs
    assert robot.place.imag == pytest.approx(1.0, abs=0.3)


@pytest.mark.parametrize("points", [np.zeros((0, 2)), np.zeros((3, 3)), [[0, 0], [np.nan, 1]]])
def test_a_bad_route_is_refused(points):
    with pytest.raises(InputError):
        Unicycle().controller.follow(points)


def test_a_goal_behind_impassable_ground_is_reached_by_another_lane():
    robot = Unicycle()
    robot.controller.go_to(14.0, 0.0)
    for _ in range(600):
        on_patch = 5.0 < robot.place.real < 9.0 and abs(robot.place.imag) < 1.5
        robot.stuck = on_patch and robot.sent[0] > 0.0
        if robot.run(0.1).status in ENDED:
            break
    assert robot.decisions[-1].status is Status.REACHED


def test_the_way_to_a_far_route_counts_as_progress():
    robot = Unicycle(Robot())
    robot.controller.follow(np.array([[0.0, 12.0], [2.0, 12.0]]))
    assert robot.run(45).status is Status.REACHED
    assert all(each.status is not Status.RECOVERING for each in robot.decisions)


def test_a_path_that_nears_itself_keeps_its_place_when_it_is_sent_again():
    hairpin = np.array([(0, 0), (5, 0), (5, 0.4), (0, 0.4)], float)
    robot, random = Unicycle(), np.random.default_rng(0)
    robot.controller.follow(hairpin)
    while robot.run(0.5).status not in ENDED and robot.time < 20:
        robot.controller.follow(hairpin + random.normal(0, 0.01, (4, 2)), update=True)
    assert robot.decisions[-1].status is Status.REACHED
    assert np.real(robot.places).max() > 4.6
    assert np.diff([each.progress for each in robot.decisions]).min() > -0.02


@pytest.mark.parametrize("tracked", [True, False])
def test_updates_do_not_reset_the_stuck_timer(tracked):
    robot = Unicycle()
    robot.stuck = True
    for second in range(40):
        end = [5.0 + 0.01 * second, 0.0]
        if tracked:
            robot.controller.follow(np.array([[0.0, 0.0], end]), update=True)
        else:
            robot.controller.go_to(*end, update=True)
        if robot.run(1).status in ENDED:
            break
    assert robot.decisions[-1].status is Status.FAILED


def test_a_mission_moves_with_its_frame_and_keeps_its_progress():
    robot, motion = Unicycle(), Pose(0.5 + 1j, 0.3)
    robot.controller.follow(np.array([[0.0, 0.0], [6.0, 0.0]]), 0.0)
    before = robot.run(1.5).progress
    robot.controller.carry(motion)
    assert robot.run(0.1).progress > before - 0.1
    assert robot.run(30.0).status is Status.REACHED
    assert abs(robot.place - motion.outward(6.0)) < 0.25
    assert robot.yaw == pytest.approx(0.3, abs=0.21)


def test_it_goes_round_forbidden_ground_that_the_lidar_sees_as_free():
    robot = Unicycle()
    robot.controller.keep_out = KeepOut(np.ones((2, 1), bool), 1.0), Pose(3 - 1j, 0.0)
    robot.controller.go_to(7.0, 0.0)
    assert robot.run(40.0).status is Status.REACHED
    assert distances_to_rectangle(np.array(robot.places) - 3.5, 1.0, 2.0).min() > 0.3
