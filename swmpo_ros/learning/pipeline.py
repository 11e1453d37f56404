"""From logs to a model: situations and modes first, then the dynamics conditioned on them."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timezone
from itertools import count

import numpy as np

from swmpo_ros.dynamics.fit.fitting import INTERVAL_STEPS, fit_ensemble
from swmpo_ros.dynamics.fit.grip import weakest_grip
from swmpo_ros.dynamics.fit.transitions import held_out_rows, moving_rows
from swmpo_ros.dynamics.inputs import ramp_limits
from swmpo_ros.dynamics.model import Model
from swmpo_ros.dynamics.prediction import calibrated
from swmpo_ros.learning.recipes import RECIPES, Recipe
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.modes.labels import Labels
from swmpo_ros.modes.robot.excerpts import Excerpt, Excerpts
from swmpo_ros.modes.robot.training_logs import TrainingLogs
from swmpo_ros.modes.training import fit_identification
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.readings import DRIVEN_CHANNELS

_CALIBRATION_STEPS = 15_000


def train(
    logs: Sequence[Steps], recipe: Recipe = RECIPES["swmpo"], seed: int = 0, progress: bool = False
) -> Model:
    """Learn a model, without labels. It has no ensemble if no log has commands and a twist."""
    logs = TrainingLogs.of(logs)
    identification, labels = fit_identification(logs, recipe.identification, seed)
    provenance = provenance_of(logs, seed)
    channels = tuple(dict.fromkeys(name for steps in logs for name in steps.channels()))
    model = Model(
        DEFAULT_STEP_S, channels, recipe.robot, recipe.dynamics, provenance, identification, None
    )
    model = with_dynamics(model, logs, labels, seed, progress, identification.slip)
    return with_excerpts(model, logs, labels) if recipe.identification.can_grow else model


def provenance_of(logs: Sequence[Steps], seed: int) -> dict[str, str]:
    """Describe a training that happens now."""
    return {
        "trained": datetime.now(timezone.utc).date().isoformat(),
        "seed": str(seed),
        "seconds": f"{sum(map(len, logs)) * DEFAULT_STEP_S:.0f}",
    }


def with_excerpts(
    model: Model, logs: Sequence[Steps], labels: Sequence[Labels], earlier: Sequence[Excerpt] = ()
) -> Model:
    """Keep the most varied of earlier excerpts and of logs; `labels` are of both, in that order."""
    first = 1 + max((each.source for each in earlier), default=-1)
    sourced = [(each.steps, each.source) for each in earlier] + [*zip(logs, count(first))]
    offered = [
        Excerpt(steps, own.mode, source)
        for (steps, source), own in zip(sourced, labels, strict=True)
    ]
    kept = Excerpts.chosen_from(offered, model.identification.senses.uses_vibration)
    return replace(model, excerpts=kept)


def with_dynamics(
    model: Model,
    logs: Sequence[Steps],
    labels: Sequence[Labels],
    seed: int,
    progress: bool = False,
    slip: SlipModel | None = None,
) -> Model:
    """Train the ensemble that `model.settings` describes on the logs that can teach it.

    Its physics is `slip`, if that was fitted to these labels.
    """
    labelled = zip(logs, labels, strict=True)
    driven = [pair for pair in labelled if {*pair[0].channels()} >= DRIVEN_CHANNELS]
    if not driven:
        return model
    delay = TrainingLogs.of(logs).command_delay_steps(model.step)
    ensemble = fit_ensemble(
        driven,
        model.identification.mode_symbols,
        ramp_limits(model.robot, model.step),
        delay,
        model.settings,
        seed,
        progress,
        slip,
    )
    share = _CALIBRATION_STEPS / sum(len(steps) for steps, _ in driven)
    held_out = []
    for steps, _ in driven:
        first = slice(int(np.ceil(share * len(steps))))
        held_out.append((steps[first], (held_out_rows(steps) & moving_rows(steps))[first]))
    weakest = weakest_grip([steps for steps, _ in driven], delay, model.step)
    return calibrated(
        replace(model, ensemble=ensemble, weakest_grip=weakest), held_out, INTERVAL_STEPS
    )
