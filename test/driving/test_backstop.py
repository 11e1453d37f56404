"""Slippery ground, late sensors, people, tight places and odometry that lies."""

import cmath

import numpy as np
import pytest

from benchmarks.faults.scenery import Box
from swmpo_ros.control import hindrances
from swmpo_ros.control.mission import Status
from swmpo_ros.perception.poses import Pose
from swmpo_ros.safety import stops

WALL = Box(9, 0.2 + 18j)


@pytest.mark.parametrize("lag", [0.0, 0.15, 0.45])
@pytest.mark.parametrize("grip", [0.7, 4.0])
def test_the_gate_alone_stops_short_of_a_wall_at_2_m_s(yard, grip, lag):
    drive = yard([WALL], speed=2.0, grip=grip, lag=lag, rogue=(2.0, 0.0)).run(14)
    assert drive.fastest > 1.9
    assert 0.03 < drive.gap < 0.7


def test_the_kinematic_planner_does_not_hit_a_wall_on_ice(yard):
    assert yard([WALL], speed=2.0, grip=0.7).follow(0, 12, seconds=14).gap > 0.03


def test_late_sensors_are_bridged_and_very_late_ones_keep_the_robot_still(yard):
    route, wall = (0, 4, 4 + 3j, 7 + 3j), [Box(4.9, 0.2 + 4j)]
    timely, late = (yard(wall, speed=1.0, lag=lag).follow(*route) for lag in (0.0, 0.4))
    assert late.reached
    assert late.time < timely.time + 2.0
    for lag in (0.7, 1.3, 3.0):
        drive = yard(wall, speed=1.0, lag=lag).follow(*route, seconds=3)
        assert drive.travelled == 0.0
        assert "late" in drive.gate.stops[0].explanation


def walker(speed, angle, meets_at):
    velocity = cmath.rect(speed, angle)
    return Box(6 - velocity * meets_at, 0.45 + 0.45j, velocity=velocity)


@pytest.mark.parametrize("kind", ["flat", "spinning"])
@pytest.mark.parametrize(("speed", "angle"), [(0.6, 1.57), (1.5, -1.57), (1.2, 2.4), (1.4, 0.9)])
def test_a_crossing_person_is_given_way(yard, sensors, kind, speed, angle):
    meets_at = 4.8 if kind == "flat" else 7.0
    drive = yard([walker(speed, angle, meets_at)], getattr(sensors, kind)(), speed=1.5)
    assert drive.follow(0, 11).reached
    assert drive.gap > 0.15


@pytest.mark.parametrize("kind", ["flat", "spinning"])
def test_a_person_who_comes_the_other_way_is_passed(yard, sensors, kind):
    drive = yard([Box(14, 0.45 + 0.45j, velocity=-1.2)], getattr(sensors, kind)(), speed=1.5)
    assert drive.follow(0, 11).reached


def test_a_long_vehicle_is_waited_for_and_not_chased(yard):
    drive = yard([Box(6 - 8j, 1.8 + 4j, velocity=1.5j)], speed=1.5).follow(0, 11, seconds=16)
    assert drive.reached


def test_a_detour_is_dropped_when_its_cause_has_gone(yard):
    drive = yard([Box(4, 0.4 + 1.5j)]).follow(0, 8, seconds=2)
    drive.boxes.clear()
    assert abs(drive.run(6).pose.place.imag) < 0.05


@pytest.mark.parametrize("meets_at", [4.4, 4.7, 5.0])
@pytest.mark.parametrize("grip", [0.7, 4.0])
def test_the_gate_alone_touches_no_one_while_it_moves(yard, grip, meets_at):
    meets_at += 0.7 * (grip < 1)
    drive = yard([walker(1.3, 1.57, meets_at)], speed=1.5, grip=grip, rogue=(1.5, 0.0)).run(9)
    assert (drive.hit_at or 0.0) < 0.05


def test_a_persons_velocity_is_measured_and_still_things_have_none(yard):
    posts = [Box(complex(x, 1.2 * (-1) ** x), 0.3 + 0.3j) for x in range(2, 9)]
    drive = yard(posts, speed=1.5)
    drive.controller.follow(np.array([[0, 0], [9, 0], [9, 4.0]]))
    for _ in range(90):
        drive.run(0.1)
        assert not len(drive.gate.surroundings.movers.at(1.0 + drive.time).points)
    drive = yard([Box(3 - 2j, 0.4 + 0.4j, velocity=0.5 + 1j)]).run(1.5, idle=True)
    movers = drive.gate.surroundings.movers.at(1.0 + drive.time)
    assert np.abs(movers.velocities - (0.5 + 1j)).max() < 0.2
    assert np.abs(movers.points - drive.boxes[0].at(drive.time).centre).max() < 0.35


@pytest.mark.parametrize(
    ("wall", "goal"),
    [
        (Box(-0.39, 0.2 + 4j), 3),
        (Box(0.39, 0.2 + 4j), -2),
        (Box(0.355j, 3 + 0.2j), 3 - 1j),
        (Box(-0.385j, 3 + 0.2j), 4),
    ],
    ids=["behind", "ahead", "left", "right"],
)
def test_a_robot_parked_against_a_wall_leaves_it_slowly(yard, wall, goal):
    drive = yard([wall]).go_to(goal, 0.4)
    assert drive.fastest <= 0.3
    assert drive.run(30).reached


def test_a_blocked_robot_says_why_at_every_step_and_an_update_does_not_reset_it(yard):
    drive = yard([Box(3, 0.2 + 2j), Box(4 + 0.9j, 12 + 0.2j), Box(4 - 0.9j, 12 + 0.2j)])
    drive.follow(0, 8, seconds=0.1)
    for step in range(600):
        if step % 10 == 0:
            here = drive.pose.place
            drive.controller.follow(np.array([[here.real, here.imag], [8, 0]]), update=True)
        drive.run(0.1)
        assert drive.decision.reason or abs(drive.v) >= 0.05 or abs(drive.w) >= 0.1
        if drive.decision.status is Status.FAILED:
            break
    assert drive.decision.status is Status.FAILED
    assert hindrances.OBSTACLE in drive.decision.reason


def jittering(yard):
    return Pose(complex(*yard.random.normal(0, 0.004, 2)), yard.random.normal(0, 0.002))


def frozen_after(metres):
    last = []

    def reported(yard):
        last[:] = last if yard.travelled > metres else [yard.pose]
        return last[0]

    return reported


LIES = {
    "frozen": (lambda _: Pose(0j, 0.0), "frozen"),
    "jittering in place": (jittering, "frozen"),
    "backwards": (lambda yard: Pose(-yard.pose.place, yard.pose.yaw), "contradicts"),
    "three times too far": (lambda yard: Pose(3 * yard.pose.place, 0.0), "contradicts"),
    "two publishers": (
        lambda yard: Pose(yard.pose.place + 2 * (round(yard.time / 0.02) % 5 == 0), 0.0),
        "second publisher",
    ),
}


@pytest.mark.parametrize("walls", [True, False])
@pytest.mark.parametrize("lie", LIES)
def test_false_odometry_stops_the_robot_within_a_metre(yard, sensors, lie, walls):
    def open_field(ranges, *_):
        ranges[:] = np.inf

    reported, word = LIES[lie]
    lidar = sensors.flat(None if walls else open_field)
    drive = yard([], lidar, rogue=(0.5, 0.0), reported=reported).run(3.2)
    assert drive.travelled < 1.0
    assert word in drive.gate.stops[0].explanation


def test_backwards_odometry_is_noticed_at_a_crawl_in_an_open_field(yard, sensors):
    lidar = sensors.flat(lambda ranges, *_: ranges.fill(np.inf))
    drive = yard([], lidar, rogue=(0.15, 0.0), reported=LIES["backwards"][0]).run(3)
    assert drive.gate.stops == [stops.ODOMETRY_AGAINST_COMMANDS]


def test_odometry_that_freezes_under_way_holds_the_robot_until_it_moves_again(yard):
    drive = yard(speed=1.2, rogue=(1.2, 0.0), reported=frozen_after(3.0)).run(12)
    assert 3.0 < drive.travelled < 4.0
    assert drive.gate.stops == [stops.ODOMETRY_FROZEN]
    drive.reported = lambda yard: yard.pose
    assert drive.run(2).v > 1.0


def test_a_frozen_scan_stops_the_robot(yard):
    drive = yard(rogue=(0.5, 0.0)).run(2)
    sweep = drive.gate.surroundings.views[-1].sweep
    drive.lidar = lambda *_: sweep
    assert drive.run(3).stops[stops.ODOMETRY_AGAINST_SCANS]


def test_a_robot_that_the_scans_show_to_be_stuck_backs_out_instead(yard):
    drive = yard()
    drive.obeys = False
    assert drive.go_to(4, 40).decision.status is Status.FAILED
    assert not drive.stops
    assert hindrances.NOT_FOLLOWING in drive.decision.reason
