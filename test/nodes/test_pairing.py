"""What the nodes take from a model, and what they say of one that is not the robot's."""

import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("rclpy")

from rcl_interfaces.srv import GetParameters

from benchmarks.faults.rig import PATIENCE_S, START_S, Rig
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model, save_model
from swmpo_ros.learning.stated import left_unset, stated_in
from swmpo_ros.logs.load import read_log
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.nodes.managed import Health
from swmpo_ros.nodes.pairing import Pairing
from swmpo_ros.robot import Robot

DRIVE = Path(__file__).parents[1] / "learning" / "format_1_outputs" / "drive.csv.gz"
MOUNT = "0.1 0 0 0 0 0"


@pytest.fixture(scope="module")
def told():
    return replace(
        load_model(SHIPPED_MODEL),
        robot=Robot(max_speed=0.3, max_turn_rate=0.9, footprint_length=0.3, footprint_width=0.2),
        stated_limits=("max_speed", "max_turn_rate", "footprint_length", "footprint_width"),
        odometry_mount=MOUNT,
    )


def parameters(rig, node, *names):
    client = rig.node.create_client(GetParameters, f"/{node}/get_parameters")
    assert rig.wait(PATIENCE_S, client.service_is_ready)
    answer = client.call_async(GetParameters.Request(names=names))
    assert rig.wait(PATIENCE_S, answer.done)
    return [each.string_value or each.double_value for each in answer.result().values]


def test_an_unfit_model_gives_its_mounts_and_limits_but_is_not_driven_on(start, told, tmp_path):
    folder = tmp_path / "1.0: 'odd' name"
    save_model(folder, replace(told, verdict="unfit", objections=("it is too lame",)))
    up = start("-m", "swmpo_ros", "up", "--model", folder, "--ros-args", "-p", "max_turn_rate:=1.1")
    with Rig(imu=False) as rig:
        rig.drive(START_S)
        rig.expect("judged unfit, so the robot drives as it does with no model: it is too lame")
        for node in ("swmpo_control", "swmpo_safety"):
            assert parameters(rig, node, "max_speed", "max_turn_rate") == [0.3, 1.1]
        for node in ("swmpo_identification", "swmpo_safety"):
            assert parameters(rig, node, "odometry_mount") == [MOUNT]
        assert rig.wait(PATIENCE_S, lambda: "it is too lame" in up.output())


def test_the_manifest_alone_gives_what_was_stated(told, tmp_path):
    assert stated_in(tmp_path) == {}
    save_model(tmp_path, told)
    assert stated_in(tmp_path) == told.stated != {}
    polygon = {"footprint": "[[1, 0], [0, 1], [-1, -1]]"}
    assert left_unset(polygon, {"footprint_length", "footprint_width"}) == {"footprint": ""}


def test_an_unfit_model_still_labels_where_nothing_drives(told):
    unfit, pairing = replace(told, verdict="unfit"), Pairing(LogSettings())
    assert pairing.admit(unfit, drives=True) is None
    assert pairing.admit(unfit, drives=False) is unfit


def test_another_outline_mount_and_motion_are_each_named(told):
    steps = read_log(DRIVE).steps
    late = replace(steps, command=np.roll(steps.command, -3, axis=0))
    pairing, health = Pairing(LogSettings(odometry_mount=MOUNT)), Health()
    pairing.admit(told, drives=True)
    pairing.examine(health)
    pairing.examine_robot(health, told.robot)
    assert not health.warnings

    pairing = Pairing(LogSettings())
    pairing.admit(told, drives=True)
    for _ in range(3):
        pairing.add(late)
    deadline = time.monotonic() + START_S
    while len(health.warnings) < 3 and time.monotonic() < deadline:
        time.sleep(0.1)
        pairing.examine(health := Health())
        pairing.examine_robot(health, Robot())
    motion, mount, size = health.warnings
    assert "another robot, or of other drive settings" in motion
    assert "odometry_mount" in mount
    assert "another robot: this one is 0.51 by 0.43 m" in size
