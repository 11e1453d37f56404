"""Gazebo's grounds beside those that `swmpo train` fits to the real Jackal of docs/dynamics.md."""

import numpy as np
import pytest

from swmpo_ros.sim.world import ASPHALT, GRAVEL, ICE, MUD
from swmpo_ros.slip.parameters import Chassis, Drive, Ground
from swmpo_ros.slip.tyres import advance, chassis_numbers
from swmpo_ros.slip.wheels import rims_along

REAL_CHASSIS = Chassis(0.147, 0.473, 0.496, 0.477, 0.076, 0.975, 0.379)
REAL_FIRM = Ground(5.15, 0.0, 0.261, 0.086, 1.55, 0.951, 0.0, 0.832)
REAL_ICE = Ground(1.50, 0.0, 0.052, 0.029, 1.07, 0.922, 0.0, 0.963)
# The simulated base's ramps, so that the ground is what differs.
DRIVE = Drive(0.085, 0.013, 2.0, 4.0, 4.0, steering_arm=0.644)
STOP, TURN = ((2, 0, 4), (0, 0, 3)), ((2, 0, 4), (2, 1.5, 1.5))


def on_real_ground(ground, holds):
    commands = np.repeat([hold[:2] for hold in holds], [round(10 * hold[2]) for hold in holds], 0)
    velocity, level, twists = np.zeros((3, 1), np.float32), np.zeros((2, 1), np.float32), []
    coded = ground.coded().astype(np.float32)[:, None]
    for rims in rims_along(DRIVE.values(), commands):
        advance(chassis_numbers(REAL_CHASSIS), coded, rims[..., None].copy(), level, velocity)
        twists.append(velocity[:, 0].copy())
    return np.array(twists)


def behaviour(twists_on, ground):
    """Return the hardest braking, and the largest sideways speed in a turn."""
    stop, turn = twists_on(ground, STOP), twists_on(ground, TURN)
    return -10 * np.diff(stop[:, 0]).min(), np.abs(turn[:, 1]).max()


def test_the_simulated_grounds_resemble_and_enclose_the_real_ones(paved, drive):
    def in_gazebo(terrain, holds):
        return np.array([frame.true_twist for frame in drive(paved(terrain), *holds)])

    asphalt, gravel, mud, ice = (behaviour(in_gazebo, each) for each in (ASPHALT, GRAVEL, MUD, ICE))
    real_firm, real_ice = (behaviour(on_real_ground, each) for each in (REAL_FIRM, REAL_ICE))
    assert real_firm[0] == pytest.approx(asphalt[0], rel=0.25)
    assert asphalt[1] < real_firm[1] < mud[1]
    assert real_ice[0] / 2 < ice[0] < real_ice[0] < gravel[0]
    assert real_ice[1] == pytest.approx(ice[1], rel=0.4)
