"""dynamax's switching linear regression, given the same evidence as our own modes."""

from dataclasses import dataclass

import numpy as np

from benchmarks.modes.baselines import switching_regression
from benchmarks.modes.hyperparameters import sticky, stretches
from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.core.transitions import View, scalings
from swmpo_ros.modes.robot.features import SensorProfile, robot_views
from swmpo_ros.modes.robot.signals import Signals
from swmpo_ros.support.arrays import Ints

_RESTARTS = 8
_ITERATIONS = 25
_STRETCH = 100


@dataclass(frozen=True)
class Priors:
    """As in `Baseline`. One choice serves all logs: the most accurate of six on seed 0."""

    floor: float = 0.1
    stickiness: float = 1e8


def switching_modes(
    train: Steps, test: Steps, sensors: SensorProfile, modes: int, seed: int, priors: Priors
) -> Ints:
    """Fit from several starts, keep the likeliest, and decode the test log with hindsight."""
    known, new = (_view(steps, sensors) for steps in (train, test))
    scale_inputs, scale_outputs = scalings(known)
    (changes, inputs), unseen = (
        [scale_outputs(rows.outputs).astype(float), scale_inputs(rows.inputs).astype(float)]
        for rows in (known[known.valid], new[new.valid])
    )
    library, fits = switching_regression(modes, inputs.shape[1], changes.shape[1]), []
    for restart in range(_RESTARTS * seed, _RESTARTS * (seed + 1)):
        parts = (stretches(each, modes, restart, _STRETCH) for each in (inputs, changes))
        parameters = library.start_from(sticky(modes), *parts)
        for _ in range(_ITERATIONS):
            parameters, evidence = library.improve(parameters, [[changes], [inputs]], priors)
        fits.append((np.nan_to_num(evidence, nan=-np.inf), parameters))
    likeliest = max(fits, key=lambda fit: fit[0])[1]
    found = library.decode(likeliest, *unseen, len(unseen[0]))
    # A step that is no evidence, such as a standstill, keeps the mode before it.
    return found[np.maximum(np.cumsum(new.valid) - 1, 0)]


def _view(steps: Steps, sensors: SensorProfile) -> View:
    views = robot_views(Signals(steps, sensors.channels), sensors)
    parts = ([view.inputs, view.outputs, view.resolution] for view in views)
    inputs, outputs, resolution = map(np.hstack, zip(*parts, strict=True))
    return View(inputs, outputs, resolution)
