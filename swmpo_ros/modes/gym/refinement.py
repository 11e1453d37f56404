"""Trains primitives on until they are fit for rollouts."""

import numpy as np
import torch

from swmpo_ros.modes.core.chain import smooth
from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.core.transitions import View
from swmpo_ros.modes.fit.networks import Effort, NetworkTrainer
from swmpo_ros.support.arrays import Bools

_EFFORT = Effort(1.0, 300, 6000, 0.012)
_STAGES = 20
# How much one row may count against a mode. A mode that has not yet met a kind of action rejects
# it outright, and would never learn it unless the rows around could outvote that.
_FIRST_VETO, _LAST_VETO = 1.0, 3.0


def refined(primitives: Primitives, view: View, starts: Bools, seed: int = 0) -> Primitives:
    """Run EM on a new network, from the modes that the primitives find."""
    shares = smooth(primitives.explain(view)[0], starts)[0]
    stages = np.array_split(_EFFORT.rates(len(starts)), _STAGES)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        trainer = NetworkTrainer(view, primitives.modes)
        for rates, veto in zip(stages, np.geomspace(_FIRST_VETO, _LAST_VETO, _STAGES), strict=True):
            primitives = trainer.train(shares, rates)
            likelihood = primitives.explain(view)[0]
            relative = likelihood - likelihood.max(axis=1, keepdims=True)
            shares = smooth(np.maximum(relative, -veto), starts)[0]
    return primitives
