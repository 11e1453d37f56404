"""Avoid plans whose outcome the ensemble's members do not agree on."""

import numpy as np

from swmpo_ros.control.costs.batch import Batch
from swmpo_ros.dynamics.states import X, Y
from swmpo_ros.support.arrays import Floats

_JUDGED_AFTER_S = 1.0


def disagreement_cost(batch: Batch) -> Floats:
    """Charge each sample for the variance of its predicted position a second from now."""
    if batch.states.shape[2] == batch.commands.shape[2]:
        return np.zeros(batch.states.shape[2], np.float32)
    row = min(round(_JUDGED_AFTER_S / batch.step), len(batch.commands))
    positions = batch.states[row, X : Y + 1].reshape(2, -1, batch.commands.shape[2])
    return np.float32(batch.settings.disagreement_weight) * positions.var(axis=1).sum(axis=0)
