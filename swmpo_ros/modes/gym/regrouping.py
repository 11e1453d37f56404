"""Decides whether modes are better read off the observation than drawn from prediction errors."""

import numpy as np
import torch

from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.core.transitions import View, run_bounds
from swmpo_ros.modes.fit.hindsight import label_by_posterior
from swmpo_ros.modes.fit.networks import Effort, NetworkTrainer
from swmpo_ros.modes.gym.phases import Phases, find_phases, visibility
from swmpo_ros.modes.gym.redundancy import Redundancy, find_redundancy
from swmpo_ros.support.arrays import Bools, Ints

# Below this, modes show mainly in what an action does, and phases would miss them.
_LEAST_VISIBILITY = 0.6
# Other modes may cost this many times the prediction error.
_ERROR_TOLERANCE = 1.2
# And this many times the switches. Phases redraw the same modes; redundancy discards them.
_PHASE_SWITCHES, _REDUNDANCY_SWITCHES = 1.2, 0.75
_EFFORT = Effort(0.3, 500, 6000, 0.012)


def regroup(
    primitives: Primitives, view: View, starts: Bools, seed: int = 0
) -> tuple[Primitives, Phases | None, Redundancy | None]:
    """Return primitives for phases, or else for redundancy, if those do about as well."""
    modes, labels = primitives.modes, label_by_posterior([primitives], [view], starts)[0]

    def refitted(regrouped: Ints, switches: float) -> Primitives | None:
        allowed = switches * len(run_bounds(labels, starts))
        if len(np.unique(regrouped)) < modes or len(run_bounds(regrouped, starts)) > allowed:
            return None
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            shares, rates = np.eye(modes)[regrouped], _EFFORT.rates(len(starts))
            rival = NetworkTrainer(view, modes).train(shares, rates)
        worst = _ERROR_TOLERANCE * _error(primitives, view, labels)
        return rival if _error(rival, view, regrouped) <= worst else None

    phases = find_phases(view.inputs, starts, modes, seed)
    if (
        phases
        and visibility(phases.shares(view.inputs), labels) >= _LEAST_VISIBILITY
        and (rival := refitted(phases.label(view.inputs, starts), _PHASE_SWITCHES))
    ):
        return rival, phases, None
    found = find_redundancy(view.inputs[:, : view.outputs.shape[1]], starts, modes, seed)
    if found and (rival := refitted(found.label(view.inputs, starts), _REDUNDANCY_SWITCHES)):
        return rival, None, found
    return primitives, None, None


def _error(primitives: Primitives, view: View, labels: Ints) -> float:
    errors = primitives.predict(view.inputs)[np.arange(len(labels)), labels] - view.outputs
    return float(np.linalg.norm(errors / primitives.outputs.spread, axis=1).mean())
