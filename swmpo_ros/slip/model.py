"""A robot's slip model: its body, the kinds of ground that it knows, and how to observe both."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from swmpo_ros.robot import Robot
from swmpo_ros.slip.parameters import Chassis, Drive, Ground, Noise
from swmpo_ros.slip.readings import READINGS
from swmpo_ros.slip.tyres import chassis_numbers
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.requirements import require, require_shapes

# The error of a reading grows with these: one, speed, turning, and the change of the rims' speeds.
EXERTIONS = 4
MOST_KINDS = 64
# Firm, soft, loose, slick and wet ice.
_GENERIC_GROUNDS = (
    Ground(grip=9.0, softness=0.1, softness_per_speed=0.03),
    Ground(grip=6.0, softness=1.0, softness_per_speed=0.1),
    Ground(grip=3.6, softness=0.12, softness_per_speed=0.05),
    Ground(grip=1.6, softness=0.05, softness_per_speed=0.02),
    Ground(grip=0.7, softness=0.02, softness_per_speed=0.01),
)
_GENERIC_ERRORS = (0.05, 0.05, 0.05, 0.1, 0.1, 0.1, 0.05, 0.7, 0.7)
_GENERIC_GROWTH = (1.0, 0.5, 1.0, 2.0)
_GENERIC_HAZARD = 0.01
# As shares of the footprint's length, width and diagonal.
_WHEELBASE_SHARE, _TRACK_SHARE, _GYRATION_SHARE = 0.52, 0.87, 0.29


@dataclass(frozen=True)
class Weighing:
    """How the errors of each kind's prediction become evidence for it."""

    errors: Floats
    """(EXERTIONS, 9) the usual size of each reading's error, for a unit of each exertion."""
    weight: float = 0.35
    """Of one step's log likelihood. Errors last for several steps, so it is below 1."""
    hazard: float = 0.003
    """The chance that the kind is drawn anew, for each step at 1 m/s."""
    usual_bias: float = 2.5
    """Errors that lean one way by more than this, in their usual sizes, are strange."""

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        known = {"exertions": EXERTIONS, "readings": len(READINGS)}
        require_shapes(self, known, errors="exertions readings")
        least = min(self.errors[0].min(), self.usual_bias)
        require(least > 0.0 and self.errors.min() >= 0.0, "errors and bias must be above 0")
        require(0.0 <= self.weight <= 1.0, "weight must be from 0 to 1")
        require(0.0 < self.hazard <= 0.1, "hazard must be above 0 and at most 0.1")

    @staticmethod
    def generic() -> "Weighing":
        """Return what suits most odometry."""
        return Weighing(np.outer(_GENERIC_GROWTH, _GENERIC_ERRORS))


@dataclass(frozen=True)
class SlipModel:
    """All that an `Observer` needs, and all that a rollout needs besides the present."""

    drive: Drive
    chassis: Chassis
    kinds: tuple[Ground, ...]
    """One for each mode."""
    noise: Noise
    weighing: Weighing
    channels: tuple[str, ...] = READINGS
    """The log columns that it reads."""

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require(1 <= len(self.kinds) <= MOST_KINDS, f"there must be 1 to {MOST_KINDS} kinds")
        require({*self.channels} <= {*READINGS}, f"channels must be among {' '.join(READINGS)}")

    @cached_property
    def arrays(self) -> tuple[Floats, Floats, Floats]:
        """The drive's values, the `chassis_numbers` and the (kinds, 8) coded kinds, in float32."""
        kinds = np.array([kind.coded() for kind in self.kinds], np.float32)
        return self.drive.values().astype(np.float32), chassis_numbers(self.chassis), kinds


def generic_model(robot: Robot) -> SlipModel:
    """Return an untrained model of a robot, with kinds of ground from firm to icy."""
    length, width = robot.outline.length, robot.outline.width
    chassis = Chassis(
        _WHEELBASE_SHARE * length / 2.0,
        _TRACK_SHARE * width / 2.0,
        _GYRATION_SHARE * float(np.hypot(length, width)),
    )
    drive = Drive(
        acceleration=robot.max_acceleration,
        deceleration=robot.max_deceleration,
        turn_acceleration=robot.max_turn_acceleration,
        # With this arm, the robot turns on firm ground as fast as it is asked to.
        steering_arm=chassis.half_track + chassis.half_wheelbase**2 / chassis.half_track,
    )
    weighing = replace(Weighing.generic(), hazard=_GENERIC_HAZARD)
    return SlipModel(drive, chassis, _GENERIC_GROUNDS, Noise(), weighing)
