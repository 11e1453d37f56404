"""`swmpo up` as real processes, driving the rig's unicycle over plain topics."""

import math
import os
import signal
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped, TwistStamped
from nav_msgs.msg import Path as PathMessage
from scipy.spatial.transform import Rotation
from std_msgs.msg import Header, Int32
from std_srvs.srv import Trigger
from visualization_msgs.msg import MarkerArray

from benchmarks.faults.process import family
from benchmarks.faults.rig import BEAMS, PATIENCE_S, START_S, Rates, Rig
from benchmarks.faults.scenery import Box, walls_round
from swmpo_ros.cli.collect import CollectSettings, collect
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model, save_model
from swmpo_ros.logs.load import read_log
from swmpo_ros.modes.identification import IdentificationSettings
from swmpo_ros.modes.training import fit_identification
from swmpo_ros.nodes.processes import node_arguments
from swmpo_ros.nodes.topics.markers import path_message
from swmpo_ros.nodes.topics.messages import command_message

UP = ["-m", "swmpo_ros", "up"]
CONFIG = Path(__file__).parents[2] / "config"


def mission_is(rig, state, reason=""):
    def holds():
        return rig.mission()["state"] == state and reason in rig.mission()["reason"]

    assert rig.wait(2 * PATIENCE_S, holds), (rig.mission(), rig.diagnosis())


def ready(rig):
    assert rig.wait(START_S, lambda: "swmpo_control: active" in rig.diagnosis()), rig.diagnosis()
    rig.expect("swmpo_safety: active")


def stays_still(rig):
    assert rig.wait(PATIENCE_S, lambda: rig.stopped or not rig.commands)
    return not rig.wait(0.6, lambda: rig.commands and not rig.stopped)


def test_missions_from_idle_through_pre_emption_to_arrival(start):
    up = start(*UP)
    with Rig(imu=False) as rig:
        ready(rig)
        assert stays_still(rig)
        assert rig.node.count_publishers("cmd_vel") == 1
        rig.record(PathMessage, "planned_path")
        rig.record(MarkerArray, "rollouts")
        rig.drive()
        assert rig.wait(PATIENCE_S, lambda: rig.heard["planned_path"] and rig.heard["rollouts"])
        assert rig.heard["planned_path"][-1].header.frame_id == "odom"
        assert rig.heard["rollouts"][-1].markers[0].points

        def costs():
            statuses = (each for report in rig.heard["diagnostics"] for each in report.status)
            return [p for each in statuses for p in each.values if p.key.startswith("cost: ")]

        assert rig.wait(PATIENCE_S, costs)
        route = rig.pose[:2] + np.array([[0.0, 0.0], [0.6, 0.0], [1.2, 0.3]])
        rig.publishers["mission/path"].publish(path_message(route, Header(frame_id="odom")))
        mission_is(rig, "reached")
        assert math.dist(rig.pose[:2], route[-1]) < 0.25
        assert stays_still(rig)

        rig.drive()
        rig.publishers["mission/path"].publish(PathMessage())
        mission_is(rig, "cancelled", "empty path")
        rig.drive()
        rig.send_goal(frame="map")
        mission_is(rig, "failed", "frame map")
        assert stays_still(rig)
        up.send_signal(signal.SIGINT)
        assert rig.wait(PATIENCE_S, lambda: up.poll() is not None)
    assert up.returncode == 0
    assert "Traceback" not in up.output()


def test_a_goal_does_not_outlive_a_jump_an_emergency_stop_or_a_long_fault(start):
    start(*UP)
    with Rig(imu=False) as rig:
        rig.drive(START_S)
        rig.pose[0] += 10.0
        mission_is(rig, "cancelled", "jump")
        assert stays_still(rig)

        rig.drive()
        rig.clock_error = -100.0
        mission_is(rig, "cancelled", "jump")
        assert stays_still(rig)

        rig.drive()
        rig.press(True)
        mission_is(rig, "cancelled", "emergency stop")
        rig.press(False)
        rig.send_goal()
        mission_is(rig, "failed", "rearm")
        assert rig.rearm()
        assert stays_still(rig)

        rig.drive()
        rig.tamper["scan"] = lambda _: []
        mission_is(rig, "cancelled", "scan is silent")
        rig.tamper.clear()
        assert stays_still(rig)
        rig.drive()


def test_a_path_that_keeps_arriving_is_an_update_and_stays_ended(start):
    start(*UP)
    with Rig(imu=False) as rig:
        ready(rig)

        def replan():
            route = np.array([rig.pose[:2], [20.0, 0.0]])
            rig.publishers["mission/path"].publish(path_message(route, Header(frame_id="odom")))

        assert not rig.node.count_subscribers("plan")
        planner = rig.node.create_timer(0.3, replan)
        assert rig.wait(PATIENCE_S, lambda: rig.pose[0] > 0.8)
        assert float(rig.mission()["progress"]) == pytest.approx(rig.pose[0] / 20, abs=0.01)
        for end in (lambda: rig.call(Trigger, "mission/cancel"), lambda: rig.press(True)):
            end()
            assert stays_still(rig)
            rig.press(False)
            rig.wait(0.2)
            assert rig.rearm()
            assert not rig.wait(2.0, lambda: not rig.stopped)
            assert "keeps arriving" in rig.mission()["reason"]
            planner.cancel()
            rig.wait(2.0)
            planner.reset()
            assert rig.wait(PATIENCE_S, lambda: rig.moving)
            rig.wait(0.7)


def test_when_idle_it_sends_a_burst_of_zeros_and_then_nothing(start):
    start(*UP)
    with Rig(imu=False) as rig:
        applied = rig.node.create_publisher(TwistStamped, "cmd_vel_applied", 1)
        rig.node.create_subscription(TwistStamped, "cmd_vel", applied.publish, 10)
        for _ in range(2):
            rig.drive(START_S)
            first = len(rig.commands)
            rig.call(Trigger, "mission/cancel")
            rig.wait(1.5)
            count = len(rig.commands)
            assert sum(command.is_zero for command in rig.commands[first:]) >= 2
            rig.tamper["scan"] = lambda _: []
            assert not rig.wait(1.0, lambda n=count: len(rig.commands) > n)
            rig.tamper.clear()


def test_slow_and_jittery_sensors_cause_no_stop(start):
    start(*UP)
    with Rig(imu=False) as rig:
        rig.rates = Rates(odometry=10, scan=10, jitter=True)
        rig.drive(START_S)
        rig.wait(1.0)
        first = len(rig.commands)
        rig.wait(4.0)
    assert len(rig.commands) - first > 30
    assert not any(command.is_zero for command in rig.commands[first:])


@pytest.mark.parametrize("angles", [(math.pi, 0.0, 0.0), (0.0, 0.6, 0.0)])
def test_goals_and_paths_of_a_tilted_odometry_are_levelled_like_its_poses(start, angles):
    start(*UP, "--ros-args", "-p", "odometry_mount:='0 0 0 {} {} {}'".format(*angles))
    mount = Rotation.from_euler("xyz", angles)

    def of_the_sensor(message):
        position, turn = message.pose.pose.position, message.pose.pose.orientation
        position.x, position.y, position.z = mount.inv().apply([position.x, position.y, 0.0])
        attitude = mount.inv() * Rotation.from_quat([turn.x, turn.y, turn.z, turn.w]) * mount
        turn.x, turn.y, turn.z, turn.w = attitude.as_quat()
        message.twist = type(message.twist)()
        return [message]

    with Rig(imu=False) as rig:
        rig.tamper["odom"] = of_the_sensor
        rig.record(PathMessage, "planned_path")
        ready(rig)
        goal, wanted = PoseStamped(), mount.inv().apply([1.2, 0.8, 0.0])
        goal.pose.position.x, goal.pose.position.y, goal.pose.position.z = wanted
        goal.pose.orientation.w = 0.0
        rig.publishers["goal_pose"].publish(goal)
        mission_is(rig, "reached")
    assert math.dist(rig.pose[:2], (1.2, 0.8)) < 0.25
    end = [path for path in rig.heard["planned_path"] if path.poses][-1].poses[-1].pose.position
    assert math.dist((end.x, end.y, end.z), wanted) < 0.25


def test_a_robot_that_is_held_says_why(start):
    start(*UP)
    with Rig(imu=False) as rig:
        rig.drive(START_S)
        rig.ranges = np.full(BEAMS, -np.inf)
        mission_is(rig, "driving", "waiting: an obstacle is too close")
        rig.ranges = np.full(BEAMS, np.inf)
        here = complex(*rig.pose[:2])
        rig.boxes = [Box(here + 0.9, 0.2 + 12j)]
        mission_is(rig, "driving", "obstacle is in the way")


def test_it_drives_on_corrected_odometry_and_says_so(start):
    start(*UP)

    def without_twist(message):
        message.twist = type(message.twist)()
        return [message]

    with Rig(imu=False) as rig:
        rig.tamper["odom"] = without_twist
        rig.drive(START_S)
        rig.expect("twist", "pose")
        rig.send_goal(0.8)
        mission_is(rig, "reached")


def test_what_is_learned_while_driving_is_saved_and_can_be_driven_on(start, tmp_path):
    start(*UP, "--ros-args", "-p", f"save_to:={tmp_path / 'learned'}")
    with Rig(imu=False) as rig:
        ready(rig)
        assert "drive first" in rig.call(Trigger, "model/save").message
        rig.record(Int32, "mode")
        rig.drive()
        rig.wait(6.0)
        before, saved = len(rig.commands), rig.call(Trigger, "model/save")
        assert (saved.success, saved.message) == (True, str(tmp_path / "learned"))
        assert not any(command.is_zero for command in rig.commands[before:])
        assert rig.heard["mode"]
        assert float(load_model(Path(saved.message)).provenance["seconds"]) > 1
        assert rig.set_parameter("swmpo_identification", "save_to", str(tmp_path)).successful
        assert "not a model folder" in rig.call(Trigger, "model/save").message
        assert rig.set_parameter("swmpo_identification", "model", saved.message).successful
        rig.drive()
        assert "nothing is being learned" in rig.call(Trigger, "model/save").message


def test_corrections_to_the_imu_and_the_odometry_frame_are_reported(start):
    start(*UP, "--model", str(SHIPPED_MODEL))

    def ahead_and_in_g(message):
        message.header.stamp.sec += 4
        message.linear_acceleration.z /= 9.81
        return [message]

    def of_a_sensor(message):
        message.child_frame_id = "livox_frame"
        return [message]

    with Rig() as rig:
        rig.tamper |= {"imu": ahead_and_in_g, "odom": of_a_sensor}
        rig.drive(START_S)
        rig.expect("IMU stamps run 4.0", "livox_frame", "odometry_mount", "acceleration is in g")


def test_a_model_that_needs_a_silent_imu_slows_the_robot_and_names_the_topic(start, tmp_path):
    pytest.importorskip("gz")
    collect(tmp_path / "bag", CollectSettings(seconds=40.0, odometry="wheel"))
    steps = read_log(tmp_path / "bag").steps
    needy, _ = fit_identification([steps], IdentificationSettings(modes=1), 0)
    model = replace(load_model(SHIPPED_MODEL), identification=needy, ensemble=None)
    save_model(tmp_path / "model", model)
    start(*UP, "--model", str(tmp_path / "model"))
    with Rig(imu=False) as rig:
        rig.drive(START_S)
        rig.expect("slowed, because the model needs", "from /imu", "on the kinematic model")
        rig.wait(1.0)
        assert max(command.v for command in rig.commands[-5:]) <= 0.25


def test_a_goal_behind_is_reached_and_a_stuck_robot_backs_out_and_then_gives_up(start):
    start(*UP, "--ros-args", "-p", "stuck_time:=1.0")
    with Rig(imu=False) as rig:
        # Without walls, the scans could not tell a stuck robot from frozen odometry.
        rig.boxes = walls_round(0, 14 + 14j)
        ready(rig)
        rig.send_goal(-0.7)
        mission_is(rig, "reached")
        assert rig.pose[0] == pytest.approx(-0.7, abs=0.25)
        rig.stuck = True
        rig.send_goal()
        mission_is(rig, "recovering")
        assert rig.wait(PATIENCE_S, lambda: rig.commands[-1].v < 0.0)
        mission_is(rig, "failed", "stuck")


def test_a_cloud_of_ground_is_driven_over_and_one_with_a_wall_is_not(start):
    start(*UP, "--ros-args", "-p", "lidar_z:=0.4")
    ground = np.random.default_rng(0).uniform([-5, -5, -0.4], [5, 5, -0.4], (100_000, 3))
    wall = np.random.default_rng(0).uniform([0.28, -1, -0.4], [0.29, 1, 0.2], (500, 3))
    with Rig(imu=False) as rig:
        rig.cloud = ground
        rig.drive(START_S)
        rig.cloud = np.vstack([ground, wall])
        assert rig.wait(PATIENCE_S, lambda: rig.stopped)
        assert not rig.wait(0.6, lambda: rig.commands[-1].v > 0.0)


def test_a_joystick_at_the_mux_is_learned_from_and_waited_for(start):
    start(*UP)
    with Rig(imu=False) as rig:
        rig.drive(START_S)
        applied = rig.node.create_publisher(TwistStamped, "cmd_vel_applied", 1)
        joystick = [(-0.4, 1.0)]

        def mux():
            command = joystick[0] if joystick else rig.commands[-1][1:]
            applied.publish(command_message(command, 0.0, "base_link"))

        rig.node.create_timer(0.05, mux)
        rig.expect("another source")
        assert stays_still(rig)
        statuses = [each for report in rig.heard["diagnostics"] for each in report.status]
        assert "cmd_vel_applied" in [pair.value for each in statuses for pair in each.values]
        joystick.clear()
        assert rig.wait(PATIENCE_S, lambda: rig.moving)


def test_models_and_limits_change_live_and_bad_ones_are_refused(start, tmp_path):
    start(*UP, "--model", "kinematic")
    with Rig() as rig:
        rig.record(Int32, "mode")
        rig.drive(START_S)
        assert rig.set_parameter("swmpo_control", "max_speed", 0.25).successful
        rig.wait(0.5)
        assert rig.wait(PATIENCE_S, lambda: rig.moving)
        assert rig.commands[-1].v <= 0.25
        for folder in (str(tmp_path), "~no_such_user/x"):
            refusal = rig.set_parameter("swmpo_identification", "model", folder)
            assert not refusal.successful
            assert "not a model folder" in refusal.reason
        assert rig.mission()["state"] == "driving"
        assert not rig.heard["mode"]
        assert rig.set_parameter("swmpo_identification", "model", str(SHIPPED_MODEL)).successful
        mission_is(rig, "cancelled", "model")
        rig.drive()
        assert rig.wait(PATIENCE_S, lambda: rig.heard["mode"])


def test_the_nodes_also_run_one_to_a_process(start):
    model = ["--ros-args", "-p", f"model:={SHIPPED_MODEL}"]
    start(*node_arguments("control"), *model)
    start(*node_arguments("identification"), *model)
    with Rig() as rig:
        rig.record(Int32, "situation/id")
        assert rig.wait(START_S, lambda: "no safety node" in rig.diagnosis())
        assert not rig.node.count_publishers("cmd_vel")
        start(*node_arguments("safety"))
        rig.drive()
        assert rig.wait(START_S, lambda: rig.heard["situation/id"])
        for label in ("deactivate", "cleanup", "configure", "activate"):
            assert rig.transition("swmpo_control", label)
        assert stays_still(rig)
        rig.drive()


def test_it_sends_a_zero_and_ends_if_its_safety_node_is_killed(start):
    up = start(*UP)
    with Rig(imu=False) as rig:
        rig.drive(START_S)
        os.kill(family(up.pid)[1], signal.SIGKILL)
        assert rig.wait(PATIENCE_S, lambda: rig.stopped)
        assert up.wait(PATIENCE_S) == 1
    assert "the safety node ended" in up.output()


def test_driving_loads_no_training_simulation_or_plotting_library(start):
    up = start("-X", "importtime", *UP, "--model", str(SHIPPED_MODEL))
    with Rig() as rig:
        rig.drive(START_S)
    loaded = {line.rpartition("|")[2].strip() for line in up.output().splitlines()}
    assert "numba" in loaded
    assert not loaded & {"torch", "gz", "matplotlib", "sklearn", "pandas", "tqdm", "jinja2"}


def test_a_missing_model_gets_one_message(start):
    up = start(*UP, "--model", "nowhere")
    assert up.wait(START_S) == 1
    assert up.output() == "swmpo: nowhere is not a model folder: it does not exist\n"


def test_the_humble_jackal_configuration_uses_clearpaths_topics(start):
    file = str(CONFIG / "jackal_humble.yaml")
    start(*UP, "--ros-args", "-r", "__ns:=/j100_0001", "--params-file", file)
    remaps = {
        "odom": "platform/odom/filtered",
        "imu": "sensors/imu_0/data",
        "scan": "sensors/lidar2d_0/scan",
        "emergency_stop": "platform/emergency_stop",
    }
    with Rig("j100_0001", stamped=False) as rig:
        for ours, theirs in remaps.items():
            old = rig.publishers[ours]
            rig.publishers[ours] = rig.node.create_publisher(old.msg_type, theirs, old.qos_profile)
        rig.drive(START_S)
        rig.press(True)
        mission_is(rig, "cancelled", "emergency stop")
