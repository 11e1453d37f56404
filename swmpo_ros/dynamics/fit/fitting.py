"""From labelled logs to an ensemble."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from swmpo_ros.dynamics.attribution import hidden_units
from swmpo_ros.dynamics.ensemble import Ensemble, Weights
from swmpo_ros.dynamics.fit.residual import Physics, ResidualTraining
from swmpo_ros.dynamics.fit.training import TOO_LITTLE, fit_weights, split_windows
from swmpo_ros.dynamics.fit.transitions import (
    TrainingRows,
    mirror_image,
    transitions_of,
    with_mirror_image,
)
from swmpo_ros.dynamics.inputs import MAX_DELAY_STEPS, belief_of
from swmpo_ros.dynamics.intervals import NORMAL_90
from swmpo_ros.dynamics.settings import DynamicsSettings
from swmpo_ros.errors import InputError
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.modes.fit.kinds import fit_kinds
from swmpo_ros.modes.labels import Labels
from swmpo_ros.slip.fit.course import Course
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.support.arrays import Floats

INTERVAL_STEPS = 20
_REACH_QUANTILE = 0.995
# The networks read several past commands, so only a longer delay needs a shift.
_UNSHIFTED_DELAY_STEPS = 2
# A log too short to hold out whole windows is trained on shorter ones, down to this many steps.
_SHORT_HORIZON = 5
_SCALE_SAMPLES = 4000
_SMALLEST_FEATURE_SCALE = 0.3


def fit_ensemble(
    labelled: Sequence[tuple[Steps, Labels]],
    mode_symbols: Floats,
    ramp_limits: Floats,
    delay_steps: int,
    settings: DynamicsSettings,
    seed: int,
    progress: bool = False,
    slip: SlipModel | None = None,
) -> Ensemble:
    """Train an ensemble for a base whose commands act about `delay_steps` late.

    Its physics is fitted here, unless `slip` already has a kind of ground for each mode.
    """
    shift = int(np.clip(delay_steps - _UNSHIFTED_DELAY_STEPS, 0, MAX_DELAY_STEPS))
    data, mirrored = (
        transitions_of(logs, settings.conditioning, mode_symbols, ramp_limits, shift)
        for logs in (labelled, [(mirror_image(steps), labels) for steps, labels in labelled])
    )
    rows = with_mirror_image(data, mirrored)
    horizon = settings.training_horizon
    while horizon > _SHORT_HORIZON and not len(data.starts(horizon, held_out=True)):
        horizon = max(horizon // 2, _SHORT_HORIZON)
    settings = replace(settings, training_horizon=horizon)
    if settings.physics == "slip":
        split_windows(rows, settings.training_horizon)
        slip, physics = _physics(labelled, delay_steps, settings, slip)
        objective = partial(ResidualTraining, physics=physics)
        weights = fit_weights(rows, settings, seed, progress, objective)
    else:
        slip, weights = None, fit_weights(rows, settings, seed, progress)
    weights = replace(weights, context=np.ascontiguousarray(weights.context[:, :, :-1]))
    commands = np.abs(np.concatenate([steps.command for steps, _ in labelled]))
    return Ensemble(
        weights=weights,
        conditioning=settings.conditioning,
        delay_steps=shift,
        ramp_limits=ramp_limits,
        command_reach=np.nanquantile(commands, _REACH_QUANTILE, axis=0),
        feature_scale=_feature_scale(weights, data),
        interval_scale=np.full((INTERVAL_STEPS, 3), NORMAL_90),
        slip=slip,
    )


def _physics(
    labelled: Sequence[tuple[Steps, Labels]],
    delay_steps: int,
    settings: DynamicsSettings,
    slip: SlipModel | None,
) -> tuple[SlipModel, Physics]:
    course = Course([steps for steps, _ in labelled])
    if not course.suffices:
        raise InputError(TOO_LITTLE)
    belief = np.vstack([belief_of(settings.conditioning, labels) for _, labels in labelled])
    belief = belief if belief.shape[1] else np.ones((len(belief), 1))
    if slip is None or len(slip.kinds) != belief.shape[1]:
        slip = fit_kinds(course, delay_steps * DEFAULT_STEP_S, belief)
    return slip, Physics.along(course, slip, belief, settings.training_horizon)


def _feature_scale(weights: Weights, data: TrainingRows) -> Floats:
    rows = np.flatnonzero(data.usable)
    rows = rows[:: max(1, len(rows) // _SCALE_SAMPLES)]
    inputs = data.inputs(rows)
    units, _ = hidden_units(weights, np.hstack([inputs, data.context[rows]]))
    features = np.concatenate([np.broadcast_to(inputs, (len(units), *inputs.shape)), units], axis=2)
    return np.maximum(np.sqrt(np.mean(features**2, axis=1)), _SMALLEST_FEATURE_SCALE)
