"""A real TurtleBot3's scans, odometry and commands, played to the safety gate."""

from collections import Counter

import numpy as np
from rosbags.highlevel import AnyReader

from swmpo_ros.logs.scan import Scan
from swmpo_ros.logs.stream.rigging import Rigging, pose_values
from swmpo_ros.perception.poses import Pose
from swmpo_ros.perception.scans import perceive_scan
from swmpo_ros.robot import Robot
from swmpo_ros.safety.feed import Moment
from swmpo_ros.safety.gate import SafetyGate
from swmpo_ros.safety.settings import SafetySettings

BURGER = Robot(max_speed=0.25, footprint_length=0.14, footprint_width=0.18)


def played(bag, falsify=lambda pose: pose):
    """Return the share of moving requests that each cause stopped, and of sweeps with a mover."""
    gate, rigging = SafetyGate(BURGER, SafetySettings()), Rigging()
    gate.active, causes, movers, requests = True, Counter(), [], 0
    with AnyReader([bag]) as reader:
        used = [each for each in reader.connections if each.topic in ("/odom", "/scan", "/cmd_vel")]
        for connection, arrival, data in reader.messages(used):
            message = reader.deserialize(data, connection.msgtype)
            now = Moment(arrival * 1e-9, arrival * 1e-9)
            stamp = message.header.stamp.sec + message.header.stamp.nanosec * 1e-9
            if connection.topic == "/odom":
                frames, pose = (message.header.frame_id, message.child_frame_id), message.pose.pose
                x, y, yaw = rigging.planar_pose(
                    frames, pose_values(pose.position, pose.orientation)
                )
                gate.odometry(stamp, falsify(Pose(complex(x, y), yaw)), 0.0, now)
            elif connection.topic == "/scan":
                layout = [message.angle_min, message.angle_increment]
                scan = Scan(message.ranges, *layout, message.range_min, message.range_max)
                gate.see(stamp, perceive_scan(scan, robot=BURGER), now)
                movers.append(len(gate.surroundings.movers.at(stamp).points) > 0)
            elif gate.surroundings.views:
                wanted = (message.twist.linear.x, message.twist.angular.z)
                gate.request(now.clock, wanted, now)
                # The recorded robot obeyed, whatever our gate would have said.
                gate.command, requests = wanted, requests + any(wanted)
                causes.update(stop.cause for stop in gate.stops if any(wanted))
    return Counter({cause: count / requests for cause, count in causes.items()}), np.mean(movers)


def test_sound_odometry_is_believed_and_what_was_driven_is_seen_free(shared):
    causes, movers = played(shared / "data/bags/tb3_mcap_a")
    assert causes["false_odometry"] == causes["odometry"] == causes["scan"] == 0
    assert causes["unseen_space"] < 0.02
    assert movers < 0.05


def test_mirrored_odometry_is_noticed(shared):
    def mirrored(pose):
        return Pose(pose.place.conjugate(), -pose.yaw)

    assert played(shared / "data/bags/tb3_mcap_a", mirrored)[0]["false_odometry"] > 0
