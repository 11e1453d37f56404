"""Point Mass with gusts, sensor noise, and modes that no linear model describes."""

import numpy as np
from gymnasium.spaces import Box

from swmpo_ros.sim.tasks.point_mass import PointMass
from swmpo_ros.support.arrays import Floats, Ints

_THRUST = 1.2  # m/s^2
_SATURATION = 2.0
_WATER_DRAG = 1.0  # 1/m
_LAND_DRAG = 0.6  # 1/s
_LAND_FRICTION = 0.3  # m/s^2
# Below about this speed, friction fades to nothing.
_CREEP_M_S = 0.1
_LAND_TURN = 1.2  # rad per m/s
_GUST_M_S = 0.04
_SENSOR_NOISE = 0.03  # m and m/s
# Far beyond what thrust and gusts reach in an episode.
_LIMITS = np.array([40.0, 40.0, 4.0, 4.0], np.float32)


class NoisyPointMass(PointMass):
    """Thrust saturates. Water's drag is quadratic; land has friction, and turns thrust by speed."""

    def __init__(self, terrain: int = 0) -> None:
        super().__init__(terrain)
        self.observation_space = Box(-_LIMITS, _LIMITS)

    def _acceleration(self, modes: Ints, velocity: Floats, thrusts: Floats) -> Floats:
        speed = np.linalg.norm(velocity, axis=-1, keepdims=True)
        push, turn = _THRUST * np.tanh(_SATURATION * thrusts), _LAND_TURN * speed * modes
        turned = np.cos(turn) * push + np.sin(turn) * push[..., ::-1] * [-1.0, 1.0]
        on_land = _LAND_DRAG + _LAND_FRICTION / np.hypot(speed, _CREEP_M_S)
        return turned - np.where(modes, on_land, _WATER_DRAG * speed) * velocity

    def _beyond_a_shore(self, thrusts: Floats) -> Floats:
        return thrusts

    def _disturbed(self, state: Floats) -> Floats:
        return state + np.append([0.0, 0.0], self.np_random.normal(0.0, _GUST_M_S, 2))

    def _observe(self) -> Floats:
        return (self._state + self.np_random.normal(0.0, _SENSOR_NOISE, 4)).astype(np.float32)
