import numpy as np

from swmpo_ros.control.detours.bending import bend_route
from swmpo_ros.control.leg import Leg
from swmpo_ros.control.scene import field_of
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.robot import Robot


def test_a_wall_that_grows_does_not_bend_a_path_beyond_max_detour():
    leg, here = Leg(np.array([[0.0, 0.0], [20.0, 0.0]]), None, tracked=True), np.zeros(2)
    leg.update(here, 0.1, 1.0)
    aside = []
    for end in np.arange(0.5, 5.0, 0.5):
        wall = field_of(3.0 + 1j * np.arange(-8.0, end, 0.05), 12.0, 1.0)
        bend_route(leg, here, wall, Robot().outline, ControlSettings())
        aside.append(np.abs(leg.route.points[:, 1]).max())
    assert 0.9 < aside[0] < max(aside) <= 2.6
