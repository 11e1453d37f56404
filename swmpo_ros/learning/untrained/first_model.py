"""An ordinary model round a robot's generic slip model, with networks that add nothing."""

import numpy as np

from swmpo_ros.dynamics.dense import ROWS
from swmpo_ros.dynamics.ensemble import Ensemble, Weights
from swmpo_ros.dynamics.inputs import FIRST_BELIEF_INPUT, ramp_limits
from swmpo_ros.dynamics.intervals import NORMAL_90
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.modes.identification import Identification, IdentificationSettings
from swmpo_ros.modes.robot.features import SensorProfile
from swmpo_ros.modes.robot.situation_training import MODE_SPREAD
from swmpo_ros.robot import Robot
from swmpo_ros.situations.detector import Prior
from swmpo_ros.situations.library import Library
from swmpo_ros.slip.model import SlipModel, generic_model
from swmpo_ros.slip.readings import READING_COUNT
from swmpo_ros.support.arrays import Floats

# In m/s and rad/s. The controller goes a little beyond the commands that a model has seen.
FIRST_REACH = np.array([1.2, 1.6])
_CHANNELS = ("cmd_v", "cmd_w", "vx", "wz")
# These three are about what training finds, in the usual sizes of the slip model's errors.
_ERROR_SPREAD, _WANDERING_VARIANCE, _UNKNOWN_BEYOND = 1.2, 6.0, np.array([3.0, 6.0])
_STEP_NOISE = np.array([0.04, 0.04, 0.08])


def first_model(robot: Robot) -> Model:
    """Return what a robot drives on before it has learned anything."""
    slip, settings = generic_model(robot), DynamicsSettings(layers=1, width=ROWS)
    weights = _silent_networks(settings.members, len(slip.kinds))
    ensemble = Ensemble(
        weights=weights,
        conditioning=settings.conditioning,
        delay_steps=0,
        ramp_limits=ramp_limits(robot, DEFAULT_STEP_S),
        command_reach=FIRST_REACH,
        feature_scale=np.ones(weights.heads.shape[::3]),
        interval_scale=np.full((1, 3), NORMAL_90),
        slip=slip,
    )
    provenance = {"learned": "while driving"}
    return Model(
        DEFAULT_STEP_S, _CHANNELS, robot, settings, provenance, _identification(slip), ensemble
    )


def _identification(slip: SlipModel) -> Identification:
    """Each mode is one situation, in which errors are of their usual size."""
    modes = len(slip.kinds)
    spreads = np.repeat([MODE_SPREAD, _ERROR_SPREAD], [modes, READING_COUNT])
    whitening = np.tile(np.diag(1.0 / spreads), (modes, 1, 1))
    symbols = np.linspace(1.0, -1.0, modes)
    library = Library(np.eye(modes, len(spreads)), whitening, symbols, _UNKNOWN_BEYOND)
    prior = Prior(
        np.zeros(READING_COUNT),
        _WANDERING_VARIANCE * np.eye(READING_COUNT),
        mean_samples=1.0,
        covariance_samples=1e4,
        expected_run=1e8,
    )
    senses = SensorProfile(_CHANNELS, sees_slip=True, shaken=False, command_age=0, by_slip=True)
    nowhere = np.empty(0, np.int64)
    return Identification(
        IdentificationSettings(), senses, (), None, nowhere, prior, library, symbols, slip
    )


def _silent_networks(members: int, modes: int) -> Weights:
    def zeros(*shape: int) -> Floats:
        return np.zeros((members, *shape), np.float32)

    inputs, head_biases = FIRST_BELIEF_INPUT + modes, zeros(2, ROWS)
    head_biases[:, 1, :3] = 2.0 * np.log(_STEP_NOISE)
    return Weights(
        first=zeros(ROWS, inputs),
        context=zeros(ROWS, 1),
        hidden=zeros(0, ROWS, ROWS),
        biases=zeros(1, ROWS),
        heads=zeros(2, ROWS, inputs + ROWS),
        head_biases=head_biases,
    )
