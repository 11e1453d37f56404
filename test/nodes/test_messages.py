import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

pytest.importorskip("rclpy")

from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import PointCloud2, PointField
from std_msgs.msg import Header

from swmpo_ros.errors import InputError
from swmpo_ros.logs.mounts import Mount
from swmpo_ros.nodes.topics.goals import Goal, Poses, read_goal
from swmpo_ros.nodes.topics.markers import path_message
from swmpo_ros.nodes.topics.messages import read_cloud

POINTS = np.arange(18.0).reshape(6, 3)


def cloud(kind, names="xyz"):
    """Two padded rows of three points, whose fields are out of order and not aligned."""
    size = np.dtype(kind).itemsize
    offsets = [1 + 2 * size, 1, 1 + size]
    layout = {"names": list("xyz"), "formats": [kind] * 3, "offsets": offsets, "itemsize": 31}
    records = np.zeros((2, 4), layout)
    for name, column in zip("xyz", POINTS.T, strict=True):
        records[name][:, :3] = column.reshape(2, 3)
    fields = [
        PointField(name=name, offset=offset, datatype=7 if size == 4 else 8, count=1)
        for name, offset in zip(names, offsets, strict=True)
    ]
    message = PointCloud2(height=2, width=3, fields=fields, point_step=31, row_step=124)
    message.is_bigendian, message.data = kind[0] == ">", records.tobytes()
    return message


@pytest.mark.parametrize("kind", ["<f4", ">f4", "<f8"])
def test_clouds_are_read_by_their_declared_layout(kind):
    np.testing.assert_array_equal(read_cloud(cloud(kind)), POINTS)


def test_a_cloud_that_is_cut_short_or_lacks_a_coordinate_has_no_points():
    short = cloud("<f4")
    short.data = short.data[:100]
    for message in (short, cloud("<f4", "xyi"), PointCloud2()):
        assert read_cloud(message).shape == (0, 3)


@given(st.tuples(*[st.floats(-1, 1)] * 2, st.floats(-3, 3)), st.floats(-3, 3))
def test_goals_are_transformed_as_by_scipy(angles, yaw):
    rotation, shift = Rotation.from_euler("xyz", angles), np.array([3.0, -2.0, 0.5])
    facing = np.tile([math.cos(yaw), math.sin(yaw), 0.0], (6, 1))
    moved = Goal("map", POINTS, facing).moved(Mount.from_values([*shift, *rotation.as_quat()]))
    np.testing.assert_allclose(moved.points, rotation.apply(POINTS) + shift, atol=1e-9)
    x, y, _ = rotation.apply([math.cos(yaw), math.sin(yaw), 0.0])
    assert math.remainder(moved.headings[-1] - math.atan2(y, x), math.tau) == pytest.approx(
        0, abs=1e-9
    )


def test_a_path_ends_facing_along_its_last_leg():
    path = path_message(np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 2.0]]), Header(frame_id="/odom"))
    goal = read_goal(Poses.of("", path.poses))
    assert (goal.frame, goal.headings[-1]) == ("odom", pytest.approx(math.pi / 2))


def test_default_orientations_are_no_headings_unless_the_path_doubles_back():
    def headings(*xs):
        poses = [PoseStamped() for _ in xs]
        for pose, x in zip(poses, xs, strict=True):
            pose.pose.position.x = x
        return read_goal(Poses.of("odom", poses)).headings

    np.testing.assert_array_equal(headings(0.0, -1.0, -2.0), [np.nan, np.nan, 0.0])
    np.testing.assert_array_equal(headings(0.0, 2.0, 0.0), [0.0, 0.0, 0.0])


def test_paths_in_mixed_frames_or_with_nan_are_refused():
    pose = PoseStamped(header=Header(frame_id="map"))
    with pytest.raises(InputError, match="map, odom"):
        read_goal(Poses.of("odom", [pose]))
    pose.pose.position.y = math.nan
    with pytest.raises(InputError, match="NaN"):
        read_goal(Poses.of("map", [pose]))
