"""A bag of the real nodes, with the topics that the launch file records, and its review."""

import re
import time
from contextlib import contextmanager
from functools import partial
from importlib import import_module

import numpy as np
import pytest

pytest.importorskip("rclpy")

from geometry_msgs.msg import TwistStamped
from rosbags.rosbag2 import StoragePlugin, Writer
from rosbags.typesys import Stores, get_typestore
from std_msgs.msg import Header

from benchmarks.faults.rig import PATIENCE_S, START_S, Rig
from benchmarks.faults.scenery import Box
from swmpo_ros.cli.main import main
from swmpo_ros.learning.model_folder import SHIPPED_MODEL
from swmpo_ros.nodes.recording import recorded_topics
from swmpo_ros.nodes.topics import messages
from swmpo_ros.nodes.topics.markers import path_message


@contextmanager
def recording(rig, bag):
    """Write the messages as they come off the wire, with their times of arrival."""
    store, kinds = get_typestore(Stores.ROS2_JAZZY), dict(rig.node.get_topic_names_and_types())
    with Writer(bag, version=8, storage_plugin=StoragePlugin.MCAP) as writer:

        def write(connection, data):
            writer.write(connection, time.time_ns(), data)

        for topic in {*recorded_topics({}, "")} & {*kinds}:
            take = partial(write, writer.add_connection(topic, kinds[topic][0], typestore=store))
            package, _, name = kinds[topic][0].split("/")
            kind = getattr(import_module(f"{package}.msg"), name)
            latched = topic in ("/safety/status", "/mission/status")
            qos = messages.LATCHED_QUEUE if latched else messages.best_effort(100)
            rig.node.create_subscription(kind, topic, take, qos, raw=True)
        yield


def jittered(odometry):
    """A pose that stays exactly the same under a locked mux would count as frozen."""
    odometry.pose.pose.position.y += 0.001 * np.sin(odometry.header.stamp.nanosec)
    return [odometry]


def test_a_review_finds_what_was_done_to_the_real_nodes(start, tmp_path, capsys):
    start("-m", "swmpo_ros", "up", "--model", str(SHIPPED_MODEL))
    with Rig() as rig:
        mux = rig.node.create_publisher(TwistStamped, "cmd_vel_applied", 10)
        locked = messages.command_message((0.0, 0.0), 0.0, "base_link")
        rig.node.create_subscription(
            TwistStamped, "cmd_vel", lambda ours: mux.publish(locked if rig.stuck else ours), 10
        )
        rig.tamper["odom"] = jittered
        rig.boxes = [Box(2 - 1.1j, 6 + 0.2j)]
        assert rig.wait(START_S, lambda: "swmpo_control: active" in rig.diagnosis())
        with recording(rig, tmp_path / "bag"):
            rig.wait(1.0)
            route = np.array([[0.0, 0.0], [1.6, 0.0], [2.4, 0.4]])
            rig.publishers["mission/path"].publish(path_message(route, Header(frame_id="odom")))
            assert rig.wait(PATIENCE_S, lambda: rig.pose[0] > 0.5)
            rig.tamper["scan"] = lambda _: []
            rig.wait(1.2)
            del rig.tamper["scan"]
            assert rig.wait(PATIENCE_S, lambda: rig.pose[0] > 1.3)
            rig.stuck = True
            rig.wait(1.5)
            rig.stuck = False
            assert rig.wait(PATIENCE_S, lambda: rig.mission()["state"] == "reached"), rig.mission()
            rig.wait(1.5)
    assert main(["review", str(tmp_path / "bag"), "-o", str(tmp_path / "review.html")]) == 0
    facts = dict(line.split(": ") for line in capsys.readouterr().out.splitlines()[:-1])
    page = (tmp_path / "review.html").read_text()
    assert facts["Missions"] == "1 reached"
    assert float(facts["Tracking error"].split()[0]) < 0.2
    assert 0.55 < float(facts["Least clearance"].split()[0]) < 0.8
    assert re.search(r"<td[^>]*>[^<]*Safety: scan is silent", page)
    assert "the mux was locked, or passed only zeros" in page
    assert "as the safety node measured it" in page
    assert "Not shown" not in page
    assert "<li>/terrain/status</li>" in page
