"""The numbers of a slip model that are learned while driving, as one vector."""

from dataclasses import fields, replace

import numpy as np

from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.parameters import Chassis, Drive, Ground, NamedNumbers
from swmpo_ros.support.arrays import Bools, Floats

# How far each coded number may lie from its first guess. The others stay as they are.
_DRIVE = {
    "delay": 1.0,
    "motor_lag": 1.0,
    "acceleration": 0.5,
    "deceleration": 0.5,
    "turn_acceleration": 0.5,
    "steering_arm": 0.3,
}
_CHASSIS = {
    "half_wheelbase": 0.2,
    "gyration_radius": 0.3,
    "rear_load": 0.05,
    "friction_roundness": 0.4,
    "tread_angle": 0.5,
    "odometry_ahead": 0.1,
    "odometry_yaw": 0.03,
}
_EVERY_KIND = {"gain": 0.1, "gain_split": 0.02, "side_grip": 0.2}
_EACH_KIND = {"grip": 0.2, "softness": 0.7, "softness_per_speed": 0.7, "turn_gain": 0.1}
_BODY = -1


class Unknowns:
    """Zero is the first guess, and one is as far from it as a number usually lies."""

    def __init__(self, first: SlipModel) -> None:
        parts: list[NamedNumbers] = [first.drive, first.chassis, *first.kinds]
        self._centre = np.concatenate([part.coded() for part in parts])
        self._ends = np.cumsum([len(fields(part)) for part in parts])[:-1]
        names = np.array([each.name for part in parts for each in fields(part)])
        part = np.searchsorted(self._ends, np.arange(len(names)), "right")
        groups = [(part == 0, _DRIVE, _BODY), (part == 1, _CHASSIS, _BODY)]
        groups.append((part >= 2, _EVERY_KIND, _BODY))
        groups += [(part == 2 + kind, _EACH_KIND, kind) for kind in range(len(first.kinds))]
        self._moves = np.array(
            [
                doubt * (among & (names == name))
                for among, doubts, _ in groups
                for name, doubt in doubts.items()
            ]
        )
        self._kind = np.array([kind for _, doubts, kind in groups for _ in doubts])

    def __len__(self) -> int:
        return len(self._moves)

    def at_stake(self, kinds_met: Bools) -> Bools:
        """Mark the unknowns that driving on these kinds of ground says something about."""
        return (self._kind == _BODY) | kinds_met[self._kind]

    def put(self, values: Floats, model: SlipModel) -> SlipModel:
        """Return the model with these values."""
        drive, chassis, *kinds = np.split(self._centre + values @ self._moves, self._ends)
        return replace(
            model,
            drive=Drive.decoded(drive),
            chassis=Chassis.decoded(chassis),
            kinds=tuple(map(Ground.decoded, kinds)),
        )
