"""Driving that a model makes up, in place of the excerpts that it was saved without."""

from dataclasses import replace

import numpy as np
from scipy.signal import lfilter
from scipy.stats import median_abs_deviation

from swmpo_ros.dynamics.ensemble import Ensemble
from swmpo_ros.dynamics.fit.transitions import moving_rows
from swmpo_ros.dynamics.inputs import PAST_STEPS
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import VX, WZ, Start
from swmpo_ros.logs.planar import velocity_of
from swmpo_ros.logs.steps import COLUMNS, DEFAULT_STEP_S, IMU_SAMPLES_PER_STEP, PLANAR, Steps
from swmpo_ros.modes.robot.excerpts import PIECE_STEPS, SIMULATED, Excerpt
from swmpo_ros.modes.robot.features import SensorProfile
from swmpo_ros.slip.parameters import GRAVITY
from swmpo_ros.support.angles import wrapped
from swmpo_ros.support.arrays import Floats

# Of all modes together, and of each at least.
_EXCERPTS, _FEWEST_FOR_A_MODE = 6, 1
_HELD_STEPS = (10, 30)
# As shares of the largest commands that the model has seen. It has seen little reversing.
_LEAST_SHARES = (-0.2, -1.0)
# The robot strays from the model's velocity, and this share of that lasts from step to step.
_LASTING = 0.85
# A second difference of white noise.
_VARIANCES_IN_A_BEND = 6.0


def simulated_excerpts(
    model: Model, like: Steps, senses: SensorProfile, seed: int
) -> list[Excerpt]:
    """Drive at random on each mode, as the robot that logged `like` would have logged it."""
    assert model.ensemble is not None
    random, modes = np.random.default_rng(seed), model.identification.modes
    spread = _jitter(like)
    return [
        Excerpt(
            _logged(*_driven(model.ensemble, mode, random), spread, senses, random),
            np.full(PIECE_STEPS, mode),
            SIMULATED,
        )
        for mode in range(modes)
        for _ in range(max(_EXCERPTS // modes, _FEWEST_FOR_A_MODE))
    ]


def _jitter(steps: Steps) -> Floats:
    """Return the (3,) standard deviations of the twist's noise, while the robot is driven."""
    bends = np.diff(velocity_of(steps), 2, axis=0)[moving_rows(steps)[2:]]
    return median_abs_deviation(bends, scale="normal") / np.sqrt(_VARIANCES_IN_A_BEND)


def _driven(ensemble: Ensemble, mode: int, random: np.random.Generator) -> tuple[Floats, Floats]:
    """Return (n, 2) commands and the (n, 3) velocities, starting at rest."""
    drawn = random.uniform(_LEAST_SHARES, 1.0, (PIECE_STEPS, 2)) * ensemble.command_reach
    commands = drawn.repeat(random.integers(*_HELD_STEPS, PIECE_STEPS), axis=0)[:PIECE_STEPS]
    commands[0] = 0.0
    start = Start(
        pose=np.zeros(3),
        velocity=np.zeros(3),
        tilt=np.zeros(2),
        past_drive=np.zeros((PAST_STEPS, 4), np.float32),
        belief=(np.arange(ensemble.modes) == mode).astype(float),
        context=np.zeros(ensemble.weights.context.shape[2]),
    )
    sequence = np.ascontiguousarray(commands[:, :, None], np.float32)
    if ensemble.slip:
        # What the networks add to it does not hold for such abrupt driving.
        heads, biases = 0.0 * ensemble.weights.heads, 0.0 * ensemble.weights.head_biases
        silent = replace(ensemble.weights, heads=heads, head_biases=biases)
        ensemble = replace(ensemble, weights=silent)
    states = roll_ensemble(ensemble, start, sequence, DEFAULT_STEP_S).states
    return commands, np.median(states[1:, VX : WZ + 1], axis=2).astype(float)


def _logged(
    commands: Floats,
    velocity: Floats,
    spread: Floats,
    senses: SensorProfile,
    random: np.random.Generator,
) -> Steps:
    """Add noise, or training would come to trust the sensors and the physics too much."""
    jolts, noise = spread * random.standard_normal((2, *velocity.shape))
    moving = velocity + lfilter([1.0], [1.0, -_LASTING], jolts, axis=0)
    before = np.vstack([moving[:1], moving[:-1]])
    (vx, vy, wz), (ax, ay, _) = (moving + before).T / 2.0, (moving - before).T / DEFAULT_STEP_S
    yaw = np.cumsum(wz) * DEFAULT_STEP_S
    place = np.cumsum((vx + 1j * vy) * np.exp(1j * (yaw - wz * DEFAULT_STEP_S / 2.0)))
    pose, twist, imu = np.zeros((3, len(commands), 6))
    pose[:, :2] = np.column_stack([place.real, place.imag]) * DEFAULT_STEP_S
    pose[:, 5], twist[:, PLANAR] = wrapped(yaw), moving + noise
    imu[:, 2:] = np.column_stack([wz, ax - wz * vy, ay + wz * vx, np.full(len(wz), GRAVITY)])
    twist[:, 1] *= senses.sees_slip
    offered = np.where(np.isin(COLUMNS[3:], senses.channels), 1.0, np.nan).reshape(3, 1, 6)
    pose, twist, imu = np.array([pose, twist, imu]) * offered
    rows, samples = np.arange(len(commands)), imu[:, None].repeat(IMU_SAMPLES_PER_STEP, axis=1)
    return Steps(rows * DEFAULT_STEP_S, commands, pose, twist, samples, rows > 0, rows == 0)
