import numpy as np
import pytest

from swmpo_ros.logs.load import read_log
from swmpo_ros.logs.steps import Steps
from swmpo_ros.slip.sliding import Sliding

TIME = np.arange(1200) / 100
# The wheels reach 2 m/s in a second.
WHEELS = 2.0 * np.clip(TIME - 2.0, 0.0, 1.0)


def slid(steps):
    sliding, track = Sliding(), []
    for row in range(len(steps)):
        sliding.update(steps[row : row + 1])
        track.append(sliding.slid)
    return np.array(track)


def northwards(felt, sideways=0.0):
    count = len(TIME) // 10
    imu = np.random.default_rng(0).normal(0.0, [0.005] * 3 + [0.05] * 3, (count, 10, 6))
    imu[:, :, 3] += np.reshape(felt, (count, 10))
    pose, twist = np.zeros((2, count, 6))
    pose[:, 5], twist[:, 0], twist[:, 1] = np.pi / 2, WHEELS[9::10], sideways
    first = np.arange(count) == 0
    return Steps(TIME[9::10], np.zeros((count, 2)), pose, twist, imu, ~first, first)


def on_ice():
    return 100 * np.diff(np.minimum(0.7 * np.maximum(TIME - 2.0, 0.0), 2.0), prepend=0.0)


def test_wheels_that_spin_on_ice_leave_the_robot_behind_its_odometry():
    behind = 2.0**2 / 2 * (1 / 0.7 - 1 / 2.0)
    assert slid(northwards(on_ice() + 0.02))[-1] == pytest.approx(-1j * behind, abs=0.1 * behind)


def test_odometry_that_sees_slip_is_left_alone():
    assert not slid(northwards(on_ice(), sideways=0.001)).any()


@pytest.mark.parametrize("slope", [0.0, 0.8, -0.8])
def test_a_slope_that_the_odometry_does_not_report_is_no_slide(slope):
    felt = 100 * np.diff(WHEELS, prepend=0.0) + slope * np.clip(TIME - 5.0, 0.0, 1.0)
    assert abs(slid(northwards(felt))[-1]) < 0.05


def test_an_accelerometer_that_feels_nothing_is_not_believed():
    assert not slid(northwards(0.0 * TIME)).any()


def test_a_real_husky_on_rough_ground_is_hardly_corrected(shared):
    steps = read_log(shared / "data/logs/husky_train.csv.gz").steps[:3000]
    steps.pose[:, 5] = 0.0
    assert np.abs(np.diff(slid(steps))).sum() < 0.02 * np.nansum(np.abs(steps.twist[:, 0])) / 10
