"""Causal predictions of motion along a log, given its commands."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.inputs import ramp_limits
from swmpo_ros.dynamics.intervals import COVERAGE, half_widths, widening
from swmpo_ros.dynamics.kinematic import roll_kinematic
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.rollout import roll_ensemble
from swmpo_ros.dynamics.states import WZ, Start, X, Y
from swmpo_ros.errors import InputError
from swmpo_ros.logs.planar import command_of, observed_motion
from swmpo_ros.logs.steps import Steps
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Bools, Floats, Ints

MAX_HORIZON_STEPS = 300
_FEWEST_TO_CALIBRATE = 40
_CALIBRATION_STRIDE = 5
_ROWS_AT_ONCE = 2048


@dataclass(frozen=True)
class Prediction:
    """Motion from each step that has a full horizon of commands after it."""

    rows: Ints
    """(n,) the step that each prediction starts from."""
    motion: Floats
    """(n, horizon, 3) dx, dy and dyaw after each step, in the body frame at the start."""
    half_width: Floats
    """(n, horizon, 3) of the central 90% interval; zero for the kinematic model."""
    mode: Ints
    """(n,) at the start; zero for the kinematic model."""
    unknown: Bools
    """(n,) the situation at the start is unlike any in the library."""


def predict(
    model: Model,
    steps: Steps,
    horizon: int,
    every: int = 1,
    progress: Callable[[int], object] | None = None,
) -> Prediction:
    """Roll the model `horizon` steps ahead from every `every`-th step, knowing only the past.

    `progress` is told of each number of steps that has been worked through.
    """
    if model.ensemble is None:
        raise InputError("this model was trained on logs without commands, so it cannot predict")
    rows = _starts(steps, horizon, every, model.step)
    said = predict_as_trained(model, steps, rows, horizon, progress)
    if model.ensemble.slip is None or not len(said.rows):
        return said
    final = [
        observed_motion(steps, rows, horizon)[:, -1]
        for rows in np.array_split(said.rows, len(said.rows) // _ROWS_AT_ONCE + 1)
    ]
    ratios = np.abs(np.concatenate(final) - said.motion[:, -1]) / said.half_width[:, -1]
    moving = np.abs(command_of(steps)[said.rows + 1]).sum(axis=1) > 0.0
    factors = widening(said.rows, ratios, moving, horizon, every)
    return replace(said, half_width=said.half_width * factors[:, None])


def predict_as_trained(
    model: Model,
    steps: Steps,
    rows: Ints,
    horizon: int,
    progress: Callable[[int], object] | None = None,
) -> Prediction:
    """Do as `predict` from these rising rows, with the intervals as training left them."""
    estimator, settings = Estimator(model), model.settings
    # The papers' networks, with neither physics nor modes, predict as published: unadapted.
    estimator.use(True, settings.physics == "slip" or settings.conditioning == "modes")
    return _replay(estimator, Robot(), steps, rows, horizon, progress)


def predict_kinematic(robot: Robot, steps: Steps, horizon: int, every: int = 1) -> Prediction:
    """Do as `predict` with the unicycle model."""
    estimator = Estimator(None)
    return _replay(estimator, robot, steps, _starts(steps, horizon, every, estimator.step), horizon)


def _starts(steps: Steps, horizon: int, every: int, step: float) -> Ints:
    if not 1 <= horizon <= MAX_HORIZON_STEPS:
        raise InputError(f"the horizon must be within {step:g} to {MAX_HORIZON_STEPS * step:g} s")
    if not np.isfinite(steps.command).any():
        raise InputError("the log has no commands, and predictions are made from them")
    rows = np.arange(0, len(steps) - horizon, every)
    return rows[steps.time[rows + horizon] - steps.time[rows] < (horizon + 0.5) * step]


def _replay(
    estimator: Estimator,
    robot: Robot,
    steps: Steps,
    rows: Ints,
    horizon: int,
    progress: Callable[[int], object] | None = None,
) -> Prediction:
    commands = np.ascontiguousarray(command_of(steps)[:, :, None], np.float32)
    motion, half_width = np.zeros((2, len(rows), horizon, 3))
    mode, unknown = np.zeros(len(rows), np.int64), np.zeros(len(rows), bool)
    limits, seen = ramp_limits(robot, estimator.step), 0
    for index, row in enumerate(rows.tolist()):
        if labels := estimator.update(steps[seen : row + 1]):
            mode[index], unknown[index] = labels.mode[-1], labels.unknown[-1]
        if progress:
            progress(row + 1 - seen)
        seen, start = row + 1, estimator.start()
        assert start is not None
        ahead = commands[seen : seen + horizon]
        if estimator.ensemble:
            rollouts = roll_ensemble(estimator.ensemble, start, ahead, estimator.step, True)
            members = _body_motion(start, rollouts.states, estimator.step)
            motion[index], scale = members.mean(axis=2), estimator.ensemble.interval_scale
            half_width[index] = half_widths(members, rollouts.variance, scale, estimator.step)
        else:
            states = roll_kinematic(start, ahead, estimator.step, limits, estimator.delay_steps)
            motion[index] = _body_motion(start, states, estimator.step)[:, :, 0]
    return Prediction(rows, motion, half_width, mode, unknown)


def _body_motion(start: Start, states: Floats, step: float) -> Floats:
    """Return (horizon, 3, rollouts) dx, dy and dyaw."""
    moved = (states[1:, X] + 1j * states[1:, Y]) * np.exp(-1j * start.pose[2])
    turned = np.cumsum(states[1:, WZ] + states[:-1, WZ], axis=0) * (step / 2)
    return np.stack([moved.real, moved.imag, turned], axis=1)


def calibrated(model: Model, held_out: list[tuple[Steps, Bools]], horizon: int) -> Model:
    """Scale the intervals so that they cover 90% of what followed the marked steps of each log."""
    assert model.ensemble is not None
    scores = []
    for steps, marked in held_out:
        rows = _starts(steps, horizon, _CALIBRATION_STRIDE, model.step)
        said = predict_as_trained(model, steps, rows[marked[rows]], horizon)
        error = np.abs(observed_motion(steps, said.rows, horizon) - said.motion)
        scores.append(error / said.half_width)
    pooled = np.concatenate(scores)
    if np.isfinite(pooled).sum(axis=0).min() < _FEWEST_TO_CALIBRATE:
        return model
    scale = np.nanquantile(pooled, COVERAGE, axis=0) * model.ensemble.interval_scale
    return replace(model, ensemble=replace(model.ensemble, interval_scale=scale))
