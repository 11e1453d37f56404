"""Paths read straight from their bytes, against rosbags' serialiser."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from swmpo_ros.logs.formats import wire

STORE = get_typestore(Stores.ROS2_JAZZY)
NAMES = st.sampled_from(["", "map", "odo", "odom", "robot_1/map"])


def make(name, *fields):
    return STORE.types[name.replace("/", "/msg/")](*fields)


def header(frame):
    return make("std_msgs/Header", make("builtin_interfaces/Time", 7, 8), frame)


@given(NAMES, st.lists(st.tuples(NAMES, st.integers(1, 5)), max_size=4), st.booleans())
def test_a_path_is_read_whatever_frames_its_poses_name(frame, runs, little_endian):
    names = [name for name, count in runs for _ in range(count)]
    values = np.random.default_rng(0).normal(size=(len(names), 7))
    poses = [
        make(
            "geometry_msgs/Pose",
            make("geometry_msgs/Point", *row[:3]),
            make("geometry_msgs/Quaternion", *row[3:]),
        )
        for row in values
    ]
    stamped = [
        make("geometry_msgs/PoseStamped", header(n), p) for n, p in zip(names, poses, strict=True)
    ]
    path = make("nav_msgs/Path", header(frame), stamped)
    data = bytes(STORE.serialize_cdr(path, wire.PATH, little_endian=little_endian))
    frames, read = wire.Decoder(wire.PATH, ros1=False).path(data)
    assert frames == {frame, *names}
    np.testing.assert_array_equal(read, values)
