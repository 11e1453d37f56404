"""A model's own dynamics on one of its modes, in the place of a simulator."""

from dataclasses import replace

import numpy as np

from swmpo_ros.dynamics.estimator import carried_on
from swmpo_ros.dynamics.inputs import (
    HISTORY_STEPS,
    MOTION_COLUMNS,
    PAST_STEPS,
    belief_of,
    context_of,
)
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import Start
from swmpo_ros.logs.steps import COLUMNS, COMMAND_AT, IMU, IMU_AT, PLANAR, POSE_AT, TWIST_AT
from swmpo_ros.modes.labels import Labels
from swmpo_ros.perception.poses import Pose
from swmpo_ros.rehearsal.walls import Walls
from swmpo_ros.sim.simulator import Frame
from swmpo_ros.slip.parameters import GRAVITY
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.outline import Outline

# Of each pose and twist channel. Odometry that repeats itself exactly is taken to be frozen.
_NOISE = np.repeat([0.001, 0.0005, 0.005, 0.005], 3)
_IMU_SAMPLES = 10


class StandIn:
    """Moves as the mean of the ensemble's members does, on level ground."""

    latency = 0.0

    def __init__(
        self, model: Model, mode: int, pose: Floats, outline: Outline, walls: Walls, seed: int
    ) -> None:
        assert model.ensemble is not None
        self._ensemble, self._outline, self._walls = model.ensemble, outline, walls
        self._random = np.random.default_rng(seed)
        self._symbols = model.identification.mode_symbols
        index, never = np.array([mode]), np.zeros(1, bool)
        belief = np.eye(len(self._symbols))[index]
        self._label = Labels(index, self._symbols[index], index, belief, never, never)
        self._motion = np.zeros((HISTORY_STEPS + 1, MOTION_COLUMNS))
        # No model says how the ground shakes the body, and a smooth IMU would name the wrong one.
        felt = () if model.identification.senses.uses_vibration else model.channels
        self._imu_mask = np.where(np.isin(IMU, felt), 1.0, np.nan)
        belief = belief_of(self._ensemble.conditioning, self._label)[0]
        drive = np.zeros((PAST_STEPS, 4), np.float32)
        self._state = Start(pose, np.zeros(3), np.zeros(2), drive, belief, np.zeros(0))
        self.clearance = np.inf
        """From the outline to the nearest wall in sight."""
        self.frame = self._sense(0.0, np.empty((0, len(COLUMNS))))

    def step(self, v: float, w: float, duration: float) -> Frame:
        """Send a command, and let one step of the model pass."""
        ensemble, command = self._ensemble, np.array([[[v], [w]]], np.float32)
        context = context_of(ensemble.conditioning, self._label, self._symbols, self._motion)[0]
        before = replace(self._state, context=context)
        states = roll_ensemble(ensemble, before, command, duration).states
        self._state = carried_on(before, command, states, ensemble.ramp_limits, ensemble.slip)
        self._motion = np.vstack([self._motion[1:], [*self._state.velocity, v, w]])

        rows = np.full((_IMU_SAMPLES + 1, len(COLUMNS)), np.nan)
        # Rounded, so that no error builds up against the grid of steps.
        rows[:, 0] = np.round(self.frame.time + np.linspace(0.0, duration, len(rows)), 6)
        rows[0, COMMAND_AT] = v, w
        rows[1:, IMU_AT] = _felt(before.velocity, self._state.velocity, duration) * self._imu_mask
        self.frame = self._sense(float(rows[-1, 0]), rows)
        return self.frame

    def _sense(self, time: float, rows: Floats) -> Frame:
        state, odometry = self._state, np.full(len(COLUMNS), np.nan)
        measured = self._random.normal(0.0, _NOISE).reshape(2, 6)
        measured[:, PLANAR] += state.pose, state.velocity
        odometry[0], odometry[POSE_AT], odometry[TWIST_AT] = time, *measured
        rows = np.vstack([rows[:-1], np.fmax(odometry, rows[-1]) if len(rows) else odometry])
        scan = self._walls.scan(Pose(complex(*state.pose[:2]), float(state.pose[2])))
        hit = np.flatnonzero(np.isfinite(scan.ranges))
        bearings = (scan.angle_min + scan.angle_increment * hit).astype(complex)
        self.clearance = self._outline.gap_to(np.exp(1j * bearings) * scan.ranges[hit])
        return Frame(
            time, rows, rows, odometry, scan, state.pose, state.velocity, not self.clearance
        )


def _felt(before: Floats, after: Floats, duration: float) -> Floats:
    """Return the mean gyro and accelerometer readings of a step between two planar velocities."""
    (vx, vy, wz), (ax, ay, _) = (before + after) / 2, (after - before) / duration
    return np.array([0.0, 0.0, wz, ax - wz * vy, ay + wz * vx, GRAVITY])
