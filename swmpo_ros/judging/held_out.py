"""The verdict with which training ends, from the driving that it held out."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

import numpy as np

from swmpo_ros.dynamics.fit.transitions import held_out_rows, moving_rows
from swmpo_ros.dynamics.model import Model
from swmpo_ros.judging import objections
from swmpo_ros.judging.evaluation import Evaluation, lack_of_driving
from swmpo_ros.judging.forecasts import forecast
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.modes.identifier import Identifier
from swmpo_ros.modes.robot.training_logs import TrainingLogs
from swmpo_ros.slip.fit.course import Course
from swmpo_ros.slip.fit.forecasting import fit_physics
from swmpo_ros.support.arrays import Bools

_LEAST_DRIVING_S = 30.0
# In m/s and rad/s. The controller hardly exceeds the commands of training.
_LEAST_REACH = np.array([0.05, 0.15])
# The estimator is started this long before each held-out stretch.
_LEAD_STEPS, _MOST_STRETCHES = 150, 40
_REFITTED_STEPS, _REFITTING_ROUNDS = 12_000, 6


def judged(model: Model, logs: Sequence[Steps]) -> tuple[Model, Evaluation]:
    """Return the model with its verdict, given the logs that it was trained on."""
    found = _evaluated(model, [steps for steps in logs if not lack_of_driving(steps)])
    score = asdict(found.finite.score()) if found.finite else {}
    return replace(model, verdict=found.verdict, objections=found.objections, held_out=score), found


def _evaluated(model: Model, logs: Sequence[Steps]) -> Evaluation:
    if model.ensemble is None:
        return Evaluation((objections.NO_DYNAMICS,))
    found = []
    seconds = DEFAULT_STEP_S * sum((moving_rows(steps) & steps.linked).sum() for steps in logs)
    stretches = [each for steps in logs for each in _held_out_stretches(steps)]
    stretches = stretches[:: len(stretches) // _MOST_STRETCHES + 1]
    pieces, marked = [steps for steps, _ in stretches], [mask for _, mask in stretches]
    forecasts = forecast(_without_held_out(model, logs), pieces, marked)
    if seconds < _LEAST_DRIVING_S or forecasts is None:
        found.append(
            f"it saw too little unbroken driving, {seconds:.0f} s; "
            f"record at least {_LEAST_DRIVING_S:.0f} s, and better 5 minutes on each ground"
        )
    elif TrainingLogs(logs).command_delay is None and not objections.is_small(forecasts.score()):
        found.append(
            "the motion in its logs does not visibly answer the commands; "
            "record the command after the mux, and change it often"
        )
    elif (model.ensemble.command_reach < _LEAST_REACH).any():
        found.append("its logs never both drive and turn, so the robot would not; record both")
    if forecasts:
        found += objections.to_divergence(forecasts)
    if forecasts and not found:
        found += objections.to_score(forecasts.score())
    return Evaluation(tuple(found), forecasts)


def _held_out_stretches(steps: Steps) -> Iterator[tuple[Steps, Bools]]:
    held = held_out_rows(steps)
    for first, end in np.flatnonzero(np.diff(held, prepend=False, append=False)).reshape(-1, 2):
        rows = slice(max(first - _LEAD_STEPS, 0), end)
        yield steps[rows], np.arange(rows.start, end) >= first


def _without_held_out(model: Model, logs: Sequence[Steps]) -> Model:
    """Only the networks go without the held-out driving, so refit the slip model without it too."""
    ensemble, identification = model.ensemble, model.identification
    course = Course([replace(each, linked=each.linked & ~held_out_rows(each)) for each in logs])
    if ensemble is None or ensemble.slip is None or not course.suffices:
        return model
    course = course.sample(_REFITTED_STEPS)[0]
    labels = Identifier(identification).update(replace(course.steps, new_frame=course.begins))
    belief = labels.belief if ensemble.modes else np.ones((len(course), 1))
    slip = fit_physics(course, ensemble.slip, belief, _REFITTING_ROUNDS)
    return replace(model, ensemble=replace(ensemble, slip=slip))
