"""A model's forecasts along logs, beside a fitted unicycle's and what happened."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.prediction import predict_as_trained
from swmpo_ros.judging.unicycle import FittedUnicycle
from swmpo_ros.logs.planar import command_of, observed_motion
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.slip.fit.course import HORIZON
from swmpo_ros.support.arrays import Bools, Floats, Ints

_MOST_FORECASTS = 2400
# In m/s and rad/s together. Standing still would flatter any model.
_LEAST_COMMAND = 0.05

Progress = Callable[[int], object]
"""Is told of each number of steps that has been worked through."""


@dataclass(frozen=True)
class Score:
    """Means over some forecasts, at their end."""

    seconds: float
    """Of the driving that they stand for."""
    position_m: float
    heading_rad: float
    unicycle_position_m: float
    unicycle_heading_rad: float
    coverage: float
    """The share of outcomes within the 90% intervals, as training left those."""
    unknown_share: float
    travelled_m: float
    turned_rad: float


@dataclass(frozen=True)
class Forecasts:
    """A row for each, made while the robot was told to move."""

    log: Ints
    seconds: Floats
    """Of driving that the row stands for."""
    mode: Ints
    unknown: Bools
    commands: Floats
    """(n, 2) the mean size of the speed and turn commands ahead."""
    outcomes: Floats
    """(n, HORIZON, 3) dx, dy and dyaw, by odometry."""
    misses: Floats
    """(n, HORIZON, 3); not finite where the model diverged."""
    unicycle_misses: Floats
    covered: Bools
    """(n, 3) at the end."""

    def __len__(self) -> int:
        return len(self.log)

    def __getitem__(self, rows: Bools) -> "Forecasts":
        return Forecasts(*(getattr(self, each.name)[rows] for each in fields(self)))

    @property
    def finite(self) -> Bools:
        """Mark those that did not diverge."""
        return np.isfinite(self.misses.sum(axis=(1, 2)))

    def score(self) -> Score:
        """Sum them up. There must be some, all finite."""
        own, unicycle, moved = (
            sizes_of(each[:, -1]).mean(axis=0).tolist()
            for each in (self.misses, self.unicycle_misses, self.outcomes)
        )
        shares = float(self.covered.mean()), float(self.unknown.mean())
        return Score(float(self.seconds.sum()), *(*own, *unicycle, *shares, *moved))


def sizes_of(motion: Floats) -> Floats:
    """Turn (..., 3) dx, dy and dyaw into (..., 2) metres and radians."""
    return np.stack([np.hypot(motion[..., 0], motion[..., 1]), np.abs(motion[..., 2])], axis=-1)


def forecast(
    model: Model,
    logs: Sequence[Steps],
    marked: Sequence[Bools] | None = None,
    progress: Progress | None = None,
) -> Forecasts | None:
    """Forecast from the unbroken driving in logs, or that within their `marked` steps.

    Which steps those are depends on the logs alone. Returns None if there are none.
    """
    marked = marked or [np.ones(len(steps), bool) for steps in logs]
    driven = [_driven_rows(steps, mask) for steps, mask in zip(logs, marked, strict=True)]
    every = sum(map(len, driven)) // _MOST_FORECASTS + 1
    parts, starts, first = [], [], 0
    for index, (steps, rows) in enumerate(zip(logs, driven, strict=True)):
        outcomes = observed_motion(steps, rows[::every], HORIZON)
        known = np.isfinite(outcomes).all(axis=(1, 2))
        rows, outcomes = rows[::every][known], outcomes[known]  # noqa: PLW2901
        if len(rows):
            said = predict_as_trained(model, steps, rows, HORIZON, progress)
            misses, ahead = said.motion - outcomes, rows[:, None] + 1 + np.arange(HORIZON)
            covered = np.abs(misses[:, -1]) <= said.half_width[:, -1]
            commands = np.abs(command_of(steps))[ahead].mean(axis=1)
            log = np.full(len(rows), index)
            parts.append((log, said.mode, said.unknown, commands, outcomes, misses, covered))
            starts.append(first + rows)
        first += len(steps)
    if not parts:
        return None
    log, mode, unknown, commands, outcomes, misses, covered = map(
        np.concatenate, zip(*parts, strict=True)
    )
    joined, rows = Steps.concatenate(logs), np.concatenate(starts)
    unicycle = FittedUnicycle.fit(joined, rows).forecast(joined, rows) - outcomes
    seconds = np.full(len(rows), every * DEFAULT_STEP_S)
    return Forecasts(log, seconds, mode, unknown, commands, outcomes, misses, unicycle, covered)


def _driven_rows(steps: Steps, marked: Bools) -> Ints:
    """Return the steps at which the robot is told to move, and that begin a sound horizon."""
    sound = marked & steps.linked & np.isfinite(steps.command).all(axis=1)
    faults = np.concatenate([[0], np.cumsum(~sound)])
    rows = np.flatnonzero(faults[HORIZON + 1 :] == faults[: -HORIZON - 1])
    return rows[np.abs(steps.command[rows + 1]).sum(axis=1) > _LEAST_COMMAND]
