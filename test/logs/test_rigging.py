import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from swmpo_ros.logs.steps import PLANAR, Steps
from swmpo_ros.logs.stream.messages import MessageStream
from swmpo_ros.logs.stream.rigging import Rigging, pose_values, xyz

PLACE = np.array([0.2, -0.1, 0.4])
TILTS = [
    (0, 0, 0),
    (0, 0.35, 0),
    (0, np.pi / 4, 0),
    (0, np.pi / 2, 0.7),
    (np.pi, 0, 0),
    (3, 0.4, 2),
]


def planar_pose(rigging, odometry):
    frames, pose = (odometry.header.frame_id, odometry.child_frame_id), odometry.pose.pose
    return rigging.planar_pose(frames, pose_values(pose.position, pose.orientation))


def sensor_odometry(drive, rows, mount, world):
    """The odometry of a frame at `mount`, in axes that `world` takes to the level ones."""
    events = [event for event in drive.events(rows) if event.topic == "/odom"]
    for event in events:
        event.message.header.frame_id, event.message.child_frame_id = "camera_init", "body"
        pose, twist = event.message.pose.pose, event.message.twist.twist
        base = Rotation.from_quat([*xyz(pose.orientation), pose.orientation.w])
        place = world.inv().apply(xyz(pose.position) + base.apply(PLACE))
        linear = mount.inv().apply(xyz(twist.linear) + np.cross(xyz(twist.angular), PLACE))
        angular = mount.inv().apply(xyz(twist.angular))
        *axis, pose.orientation.w = (world.inv() * base * mount).as_quat().tolist()
        vectors = (pose.position, pose.orientation, twist.linear, twist.angular)
        for vector, values in zip(vectors, (place, axis, linear, angular), strict=True):
            vector.x, vector.y, vector.z = map(float, values)
    return events


@pytest.mark.parametrize("tilt", TILTS)
@pytest.mark.parametrize("own_world", [False, True])
@pytest.mark.parametrize("first_row", [0, 300])
def test_the_base_is_found_however_the_sensor_is_tilted(drive, align, tilt, own_world, first_row):
    rows, mount = drive.rows()[first_row:], Rotation.from_euler("xyz", tilt)
    world, clean = mount if own_world else Rotation.identity(), align(rows)[0]
    stream, rigging = MessageStream(), Rigging()
    for listener in (stream, rigging):
        link = drive.transform("base_link", "body", PLACE, mount.as_quat())
        listener.static_transforms(drive.static(link).message)
    events = sensor_odometry(drive, rows, mount, world)
    steps = Steps.concatenate([stream.odometry(each.message, each.arrival) for each in events])

    np.testing.assert_allclose(steps.pose, clean.pose, atol=1e-6)
    np.testing.assert_allclose(steps.twist, clean.twist, atol=1e-6)
    assert steps.linked[1:].all()
    moved = stream.level_to_odometry().apply(clean.pose[:, :3])
    np.testing.assert_allclose(moved, world.inv().apply(clean.pose[:, :3]), atol=1e-6)
    poses = [planar_pose(rigging, each.message) for each in events[::5]]
    np.testing.assert_allclose(poses, clean.pose[:, PLANAR], atol=1e-6)
    np.testing.assert_allclose(rigging.mount_of("body").rotation, mount.as_matrix(), atol=1e-6)
    assert rigging.mount_of("elsewhere") is None


def test_it_imports_no_compiler():
    code = "import sys, swmpo_ros.logs.stream.rigging; sys.exit('numba' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
