"""Estimates the present velocity and ground from the pose, the twist, the IMU and the model."""

import numpy as np

from swmpo_ros.logs.planar import command_of, tilt_of, velocity_of
from swmpo_ros.logs.steps import Steps
from swmpo_ros.slip.kalman import OFFSETS
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.observing import observe
from swmpo_ros.slip.readings import read, used
from swmpo_ros.slip.records import Constants, Given, Memory, Observed
from swmpo_ros.slip.wheels import PENDING_STEPS, settled_wheels, turn_wheels
from swmpo_ros.support.arrays import Bools, Floats


class Observer:
    """Follows one odometry frame. Its results do not depend on how the steps are chunked."""

    def __init__(self, model: SlipModel, adapts: bool = True) -> None:
        self._model, self._used = model, used(model.channels)
        self._constants = Constants.of(model, adapts)
        self._memory = Memory.empty(len(model.kinds))
        self._last_pose = np.full(6, np.nan)
        self._pending = np.zeros((PENDING_STEPS, 2, 1), np.float32)
        self._wheels: Floats | None = None

    def refit(self, model: SlipModel) -> None:
        """Go on with other numbers for the same kinds of ground."""
        self._model, self._constants = model, Constants.of(model, self._constants.adapts)

    def adapt(self, adapts: bool) -> None:
        """From now on, let the ground differ from its kinds, or not."""
        self._constants = Constants.of(self._model, adapts)
        if not adapts:
            self._memory.mean[OFFSETS:] = 0.0
            self._memory.covariance[OFFSETS:] = self._memory.covariance[:, OFFSETS:] = 0.0

    @property
    def wheels(self) -> Floats:
        """(4,) as `turn_wheels` left them after the latest step."""
        return np.zeros(4, np.float32) if self._wheels is None else self._wheels[:, 0].copy()

    def update(
        self, steps: Steps, belief: Floats | None = None, changed: Bools | None = None
    ) -> Observed:
        """Take the next steps, and any (n, kinds) belief and changepoints found elsewhere."""
        count, begins = len(steps), np.zeros(len(steps), bool)
        if self._wheels is None:
            begins[0], (speed, _, turn) = True, velocity_of(steps)[0]
            self._wheels = settled_wheels(self._model.arrays[0], speed, turn)[:, None].copy()
            self._pending[:, :, 0] = speed, turn
        commands = np.concatenate([self._pending, command_of(steps)[:, :, None]], dtype=np.float32)
        self._pending = commands[count:]
        given = Given(
            readings_of(steps, self._last_pose, self._used),
            turn_wheels(self._model.arrays[0], commands, self._wheels).reshape(count, -1, 2),
            tilt_of(steps),
            np.ascontiguousarray(steps.linked),
            begins,
            np.empty((count, 0)) if belief is None else np.ascontiguousarray(belief, float),
            np.zeros(count, bool) if changed is None else np.ascontiguousarray(changed),
        )
        observed = Observed.empty(count, len(self._model.kinds))
        observe(self._constants, self._memory, given, observed)
        return observed


def readings_of(steps: Steps, last_pose: Floats, mask: Floats) -> Floats:
    """Do as `readings.read`, for steps."""
    arrays = (np.ascontiguousarray(each, float) for each in (steps.pose, steps.twist, steps.imu))
    return read(next(arrays), next(arrays), next(arrays), last_pose, mask)
