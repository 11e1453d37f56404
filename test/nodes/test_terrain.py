"""The terrain map through `swmpo up`, on the rig's unicycle."""

import os
import signal
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray
from nav_msgs.msg import OccupancyGrid

from benchmarks.faults.rig import PATIENCE_S, START_S, Rig
from swmpo_ros.learning.model_folder import SHIPPED_MODEL
from swmpo_ros.nodes.processes import PRIVATE_VARIABLE, node_arguments
from swmpo_ros.nodes.sim.sensors import transform_message
from swmpo_ros.nodes.topics.messages import LATCHED, seconds
from swmpo_ros.terrain.store import FILE_NAME

UP = ["-m", "swmpo_ros", "up", "--model", str(SHIPPED_MODEL), "--ros-args", "-p", "rollouts:=200"]
IDENTIFY = [*node_arguments("identification"), "--ros-args", "-p", f"model:={SHIPPED_MODEL}"]
ODOM_IN_MAP = 100 + 50j


def known_places(rig, topic="terrain/grip"):
    if not rig.heard[topic]:
        return np.empty(0, complex)
    grid = rig.heard[topic][-1]
    info, corner = grid.info, grid.info.origin.position
    y, x = np.nonzero(np.reshape(grid.data, (info.height, info.width)) >= 0)
    return complex(corner.x, corner.y) + info.resolution * (x + 0.5 + 1j * (y + 0.5))


def says(rig, phrase):
    def values():
        statuses = (each for report in rig.heard["diagnostics"][-9:] for each in report.status)
        return [pair.value for each in statuses for pair in each.values]

    assert rig.wait(START_S, lambda: any(phrase in value for value in values())), values()


def end(process):
    process.send_signal(signal.SIGINT)
    assert process.wait(PATIENCE_S) == 0


def watch(rig):
    for topic in ("terrain/grip", "terrain/modes"):
        rig.record(OccupancyGrid, topic, LATCHED)


def test_the_map_is_shown_and_is_there_again_from_a_named_folder(start, tmp_path):
    kept = ["-p", f"terrain_map:={tmp_path / 'yard'}"]
    up = start(*UP, *kept)
    with Rig() as rig:
        watch(rig)
        rig.record(DiagnosticArray, "terrain/status")
        rig.drive(START_S)
        assert rig.wait(PATIENCE_S, lambda: known_places(rig).real.max(initial=0) > 2.0)
        report = rig.heard["terrain/status"][-1]
        values = {pair.key: pair.value for pair in report.status[0].values}
        assert report.status[0].message == values["name"] == f"mode {values['mode']}"
        assert 0.2 < float(values["belief"]) <= 1.0
        assert 0.2 <= float(values["grip"]) < 12.0
        assert seconds(report.header.stamp) == pytest.approx(
            rig.node.get_clock().now().nanoseconds / 1e9, abs=5
        )
        assert rig.heard["terrain/grip"][-1].header.frame_id == "odom"
        before = known_places(rig)
        end(up)
    start(*IDENTIFY, *kept)
    with Rig() as rig:
        watch(rig)
        assert rig.wait(START_S, lambda: rig.heard["terrain/modes"])
        assert set(known_places(rig, "terrain/modes")) >= set(before)


@pytest.mark.skipif(not find_spec("tf2_msgs"), reason="tf2_msgs is not installed")
def test_by_default_only_a_real_robot_keeps_a_map_and_only_in_the_map_frame(
    start, tmp_path, monkeypatch
):
    monkeypatch.setenv("ROS_HOME", str(tmp_path / "home"))
    file, kind = tmp_path / "home/swmpo_ros/terrain" / FILE_NAME, import_module("tf2_msgs.msg")

    def localise(rig, place):
        publisher = rig.node.create_publisher(kind.TFMessage, "/tf", 10)
        link = transform_message(1.0, (place.real, place.imag, 0, 0, 0, 0, 1), ("map", "odom"))
        return rig.node.create_timer(
            0.1, lambda: publisher.publish(kind.TFMessage(transforms=[link]))
        )

    with monkeypatch.context() as real:
        real.delenv(PRIVATE_VARIABLE)
        up = start(*UP)
    with Rig() as rig:
        watch(rig)
        rig.drive(START_S)
        assert rig.wait(PATIENCE_S, lambda: len(known_places(rig)))
        says(rig, "in odom, not kept")
        localiser = localise(rig, ODOM_IN_MAP)
        assert rig.wait(PATIENCE_S, file.exists)
        localiser.cancel()
        rig.expect("no transform from map to odom")
        localise(rig, ODOM_IN_MAP + 20j)
        assert rig.wait(PATIENCE_S, lambda: known_places(rig).imag.max(initial=0) > 69)
        assert rig.heard["terrain/grip"][-1].header.frame_id == "map"
        before = known_places(rig)
        assert set(np.round(before.imag, -1)) == {50, 70}
        end(up)

    for private, more in ((True, []), (False, ["-p", "use_sim_time:=true"]), (False, [])):
        with monkeypatch.context() as patch:
            if not private:
                patch.delenv(PRIVATE_VARIABLE)
            identifier = start(*IDENTIFY, *more)
        with Rig() as rig:
            localise(rig, 0j)
            real = not (private or more)
            says(rig, f"in map, kept in {file}" if real else "in map, not kept")
            watch(rig)
            assert rig.wait(PATIENCE_S, lambda rig=rig: rig.heard["terrain/grip"])
            assert set(known_places(rig)) >= set(before) if real else not len(known_places(rig))
            end(identifier)


def test_a_named_map_that_is_damaged_is_refused_and_left_alone(start, tmp_path):
    (tmp_path / FILE_NAME).write_bytes(damaged := os.urandom(5000))
    process = start(*IDENTIFY, "-p", f"terrain_map:={tmp_path}")
    assert process.wait(START_S) == 1
    assert "cannot be read" in process.output()
    assert (tmp_path / FILE_NAME).read_bytes() == damaged
