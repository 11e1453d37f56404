"""How far the robot slides unseen by wheel odometry, from the accelerometer.

The accelerometer is integrated only while the ground pushes. Any slip brings friction, so once the
force is gone the wheels are right again, and what is then left over shows how good the IMU is.
"""

import cmath

import numpy as np

from swmpo_ros.logs.planar import tilt_of
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.slip.parameters import GRAVITY
from swmpo_ros.support.arrays import Points

# In m/s^2. No ground lets a robot slide under less force than this.
_GRIPPING_BELOW = 0.3
# The slip that there may be under a force, in m/s: at none, and for each (m/s^2)^2.
_LEAST_SLIP, _SLIP_PER_SQUARED_FORCE = 0.03, 3.0
# Wheels that skid round a turn hold less well; this is in m/s for each rad/s.
_SLIP_PER_TURN = 0.1
# Slip goes with the force if the cosine between them is above this.
_ALONG = 0.5
_FIRST_BIAS, _BIAS_WALK = 0.05, 0.002
# The share of the force that a slightly tilted or scaled IMU gets wrong.
_MISREAD_SHARE = 0.02
_LEFTOVER_RATE = 0.01
# A slip counts from this many of its standard deviations on.
_SIGNIFICANT = 2.0
_LAST_SAMPLES = 3
_STEP = np.array([[1.0, -DEFAULT_STEP_S], [0.0, 1.0]])


class Sliding:
    """A Kalman filter over the body's velocity and the accelerometer's bias, as complex numbers."""

    def __init__(self) -> None:
        self.slid = 0j
        """Metres in the odometry frame, since the stream began."""
        self._velocity: complex | None = None
        self._bias = 0j
        self._covariance = np.diag([_LEAST_SLIP**2, _FIRST_BIAS**2])
        self._leftover = 0.0

    def update(self, step: Steps) -> None:
        """Take one step. Odometry that reports a sideways speed sees slip by itself."""
        (speed, sideways), imu = step.twist[0, :2].tolist(), step.imu[0]
        if abs(sideways) > 0.0 or not (step.linked[0] and np.isfinite(imu[:, 2:5].sum() + speed)):
            self._velocity = None
            return
        if self._velocity is None:
            self._velocity = complex(speed)
            return
        forces, turn = imu[:, 3] + 1j * imu[:, 4] - self._bias, float(imu[:, 2].mean())
        pull = GRAVITY * complex(*tilt_of(step)[0])
        slip = self._integrated(self._velocity, forces, pull, turn) - speed
        slip, possible = self._corrected(slip, forces, turn)
        self._velocity = speed + slip
        sure = 1.0 - _SIGNIFICANT**2 * self._covariance[0, 0] / (abs(slip) ** 2 + 1e-12)
        if possible and sure > 0.0 and np.isfinite(yaw := step.pose[0, 5]):
            self.slid += sure * slip * cmath.exp(1j * yaw) * DEFAULT_STEP_S

    def _integrated(self, velocity: complex, forces: Points, pull: complex, turn: float) -> complex:
        force, turned = complex(forces.mean()), cmath.exp(-0.5j * turn * DEFAULT_STEP_S)
        # Differences leave out how the force itself changes over the step.
        shaking = float(np.median(np.abs(np.diff(forces)) ** 2)) / (2 * len(forces))
        noise = (shaking + abs(_MISREAD_SHARE * force) ** 2) * DEFAULT_STEP_S**2
        added = np.diag([noise + self._leftover, _BIAS_WALK**2 + self._leftover])
        self._covariance = _STEP @ self._covariance @ _STEP.T + added
        return (velocity * turned + (force + pull) * DEFAULT_STEP_S) * turned

    def _corrected(self, slip: complex, forces: Points, turn: float) -> tuple[complex, bool]:
        """Draw the slip towards zero as far as the force rules it out; say if it allows any."""
        covariance, felt = self._covariance, (forces.mean(), forces[-_LAST_SAMPLES:].mean())
        strongest = max(map(abs, felt))
        allowed = _LEAST_SLIP + _SLIP_PER_SQUARED_FORCE * strongest**2
        # Friction opposes slip. What goes with the force is an error, such as an unknown slope.
        along = all((slip * each.conjugate()).real > _ALONG * abs(slip * each) for each in felt)
        possible = not along and strongest >= _GRIPPING_BELOW
        if not possible:
            allowed = _LEAST_SLIP + _SLIP_PER_TURN * abs(turn)
            excess = max(abs(slip) ** 2 - _SIGNIFICANT**2 * (covariance[0, 0] + allowed**2), 0.0)
            self._leftover += _LEFTOVER_RATE * (excess - self._leftover)
            covariance[0, 0] += excess
        doubt = covariance[0, 0] + allowed**2
        gain = covariance[0] / doubt
        self._bias -= gain[1] * slip
        covariance -= np.outer(gain, gain) * doubt
        return complex((1.0 - gain[0]) * slip), possible
