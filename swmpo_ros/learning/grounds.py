"""The ground that each of a model's modes stands for."""

from dataclasses import replace

import numpy as np

from swmpo_ros.dynamics.braking import braking
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.logs.steps import Steps
from swmpo_ros.slip.parameters import Ground


def grounds_of(model: Model) -> tuple[Ground, ...]:
    """Return one for each mode; none if the model cannot place grounds, or knows no grip.

    Without a slip model, grip is how hard the networks believe that the robot brakes.
    """
    identification, ensemble = model.identification, model.ensemble
    if identification.settings.mode_form != "default":
        return ()
    if identification.slip:
        return identification.slip.kinds
    if ensemble is None or not ensemble.modes:
        return ()
    estimator = Estimator(model)
    estimator.update(Steps.at_rest())
    start = estimator.start()
    assert start is not None
    level = replace(start, context=0 * start.context, head_correction=None, ground_offsets=None)
    trials = (replace(level, belief=belief) for belief in np.eye(ensemble.modes))
    return tuple(Ground(grip=braking(ensemble, trial, model.step)) for trial in trials)
