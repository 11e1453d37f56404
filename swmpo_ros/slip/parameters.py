"""The numbers of the slip model: a few for the body, for a kind of ground, and for the observer.

Each has a typical value, a doubt and a range. Fits and filters work on the *coded* numbers: the
logarithm of one that must be positive, whose doubt is then a factor's logarithm too.
"""

import math
from dataclasses import dataclass, field, fields
from functools import cache
from typing import Any, TypeVar

import numpy as np

from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.requirements import require

LONGEST_DELAY_S = 1.2
GRAVITY = 9.81

_Self = TypeVar("_Self", bound="NamedNumbers")


def _number(typical: float, doubt: float, least: float, most: float) -> Any:
    return field(default=typical, metadata={"doubt": doubt, "range": (least, most)})


@dataclass(frozen=True)
class NamedNumbers:
    """Named numbers that can be handled as one vector."""

    def check_stored(self) -> None:
        """Raise `ValueError` unless each number is within its range."""
        for each in fields(self):
            least, most = each.metadata["range"]
            within = least <= getattr(self, each.name) <= most
            require(within, f"{each.name} must be from {least:g} to {most:g}")

    def values(self) -> Floats:
        """Return the numbers in the order of the fields."""
        return np.array([getattr(self, each.name) for each in fields(self)], float)

    def coded(self) -> Floats:
        """Return the coded numbers."""
        return _coded(self.values(), _table(type(self))[1] > 0.0)

    @classmethod
    def decoded(cls: type[_Self], coded: Floats) -> _Self:
        """Undo `coded`, keeping each number within its range."""
        _, least, most = _table(cls)
        values = np.where(least > 0.0, np.exp(np.clip(coded, *_coded_range(cls))), coded)
        return cls(*np.clip(values, least, most).tolist())

    @classmethod
    def doubts(cls) -> Floats:
        """Return how far each coded number usually lies from the typical one."""
        return _table(cls)[0].copy()

    @classmethod
    def coded_range(cls) -> Floats:
        """Return (2, numbers): the least and the most of each coded number."""
        return _coded_range(cls).copy()


def _table(kind: Any) -> Floats:
    return _tables(kind)[0]


def _coded_range(kind: Any) -> Floats:
    return _tables(kind)[1]


@cache
def _tables(kind: Any) -> tuple[Floats, Floats]:
    rows = [(each.metadata["doubt"], *each.metadata["range"]) for each in fields(kind)]
    table = np.array(rows).T
    return table, _coded(table[1:], table[1] > 0.0)


def _coded(values: Floats, positive: Any) -> Floats:
    return np.where(positive, np.log(np.where(positive, values, 1.0)), values)


@dataclass(frozen=True)
class Drive(NamedNumbers):
    """How commands become the speeds of the wheels' rims. Units are SI."""

    delay: float = _number(0.08, 1.5, 0.001, LONGEST_DELAY_S)
    motor_lag: float = _number(0.06, 1.5, 0.002, 2.0)
    acceleration: float = _number(3.0, 1.5, 0.05, 50.0)
    deceleration: float = _number(5.0, 1.5, 0.05, 50.0)
    turn_acceleration: float = _number(6.0, 1.5, 0.05, 100.0)
    rim_acceleration: float = _number(8.0, 1.5, 0.1, 100.0)
    top_speed: float = _number(30.0, 5.0, 0.05, 30.0)
    top_rim_speed: float = _number(30.0, 5.0, 0.05, 30.0)
    steering_arm: float = _number(0.28, 0.7, 0.03, 3.0)
    """A rim's speed for each rad/s that is asked for."""

    @property
    def response(self) -> float:
        """Seconds after which the wheels have mostly answered a small change of command."""
        return self.delay + self.motor_lag


@dataclass(frozen=True)
class Chassis(NamedNumbers):
    """Where the four wheels and the odometry's frame are, from the centre of mass, in metres."""

    half_wheelbase: float = _number(0.13, 0.3, 0.02, 2.0)
    half_track: float = _number(0.19, 0.3, 0.03, 2.0)
    gyration_radius: float = _number(0.2, 0.4, 0.05, 3.0)
    rear_load: float = _number(0.5, 0.1, 0.2, 0.8)
    """The share of the weight on the rear wheels."""
    mass_height: float = _number(0.05, 0.05, 0.0, 0.6)
    friction_roundness: float = _number(0.7, 0.5, 0.0, 1.0)
    """At 1, slip one way takes grip from the other way; at 0 it does not."""
    tread_angle: float = _number(0.0, 1.0, -1.6, 1.6)
    """Those two ways are turned by this many radians, mirrored from wheel to wheel."""
    odometry_ahead: float = _number(0.0, 0.2, -1.5, 1.5)
    odometry_yaw: float = _number(0.0, 0.05, -0.25, 0.25)


@dataclass(frozen=True)
class Ground(NamedNumbers):
    """What the wheels meet. A split is half the logarithm of right over left."""

    grip: float = _number(5.0, 0.7, 0.2, 1.2 * GRAVITY)
    """The most that the ground can accelerate the robot, in m/s^2."""
    grip_split: float = _number(0.0, 0.05, -2.0, 2.0)
    softness: float = _number(0.1, 1.2, 0.005, 10.0)
    """The slip in m/s at which a wheel has 71% of its grip."""
    softness_per_speed: float = _number(0.05, 1.2, 0.002, 3.0)
    side_grip: float = _number(1.0, 0.2, 0.2, 5.0)
    """Sideways, as a share of `grip`."""
    gain: float = _number(1.0, 0.08, 0.05, 3.0)
    """The rims' speed, as a share of what the drive asks."""
    gain_split: float = _number(0.0, 0.02, -1.5, 1.5)
    turn_gain: float = _number(1.0, 0.1, 0.2, 5.0)

    @property
    def grips(self) -> tuple[float, float]:
        """Left and right."""
        return self.grip * math.exp(-self.grip_split), self.grip * math.exp(self.grip_split)

    @property
    def gains(self) -> tuple[float, float]:
        """Left and right."""
        return self.gain * math.exp(-self.gain_split), self.gain * math.exp(self.gain_split)


GRIP, GRIP_SPLIT, SOFTNESS, SOFTNESS_PER_SPEED, SIDE_GRIP, GAIN, GAIN_SPLIT, TURN_GAIN = range(8)
GROUND_NUMBERS = 8


@dataclass(frozen=True)
class Noise(NamedNumbers):
    """The observer's standard deviations, in SI units."""

    forward_speed: float = _number(0.1, 2.0, 0.005, 10.0)
    sideways_speed: float = _number(0.1, 2.0, 0.005, 10.0)
    turn_rate: float = _number(0.1, 2.0, 0.003, 10.0)
    position: float = _number(0.02, 1.5, 0.002, 1.0)
    heading: float = _number(0.01, 1.5, 0.001, 1.0)
    gyro: float = _number(0.05, 2.0, 0.003, 10.0)
    accelerometer: float = _number(2.0, 1.5, 0.05, 50.0)
    stamp: float = _number(0.015, 1.0, 0.001, 0.3)
    """Of the time at which a pose holds."""
    position_drift: float = _number(0.007, 1.5, 0.0005, 0.3)
    """This and the next three are what the model misses in one step."""
    heading_drift: float = _number(0.003, 1.5, 0.0002, 0.3)
    speed_drift: float = _number(0.12, 1.0, 0.01, 2.0)
    turn_rate_drift: float = _number(0.1, 1.0, 0.01, 2.0)
    grip: float = _number(0.12, 0.7, 0.03, 1.0)
    """This and the next five are how far the coded ground strays from its kind."""
    grip_split: float = _number(0.04, 0.7, 0.005, 0.5)
    softness: float = _number(0.15, 0.7, 0.03, 1.5)
    gain: float = _number(0.012, 0.7, 0.004, 0.2)
    gain_split: float = _number(0.005, 0.7, 0.001, 0.1)
    turn_gain: float = _number(0.03, 0.9, 0.005, 0.5)
    memory: float = _number(25.0, 0.7, 2.0, 200.0)
    """Seconds after which the ground has strayed anew."""
