"""Do not spin the wheels or drift on ice: a wheel that meets grip then throws the robot aside."""

import numpy as np

from swmpo_ros.control.costs.batch import Batch
from swmpo_ros.dynamics.states import VX, VY, WZ
from swmpo_ros.support.arrays import Floats, Single
from swmpo_ros.support.kernels import kernel

# In m/s^2.
_SLIPPERY = 2.0
# In m/s. This much slip is needed to steer, and a command takes time to act.
_HARMLESS = np.float32(0.4)
_COST_PER_S = 10.0
_DISCOUNT = np.float32(0.93)


def skidding_cost(batch: Batch) -> Floats:
    """Charge, on slippery ground, for how far the motion is from what is commanded."""
    if min(batch.grip.present, batch.grip.ahead) > _SLIPPERY:
        return np.zeros(batch.commands.shape[2], np.float32)
    arm = np.float32(batch.robot.outline.width / 2)
    return np.float32(_COST_PER_S * batch.step) * _score(batch.mean_states, batch.commands, arm)


@kernel
def _score(states: Floats, commands: Floats, arm: Single) -> Floats:
    cost, weight = np.zeros(commands.shape[2], np.float32), np.float32(1.0)
    for row in range(len(commands) - 1):
        v, w, later = commands[row, 0], commands[row, 1], states[row + 2]
        vx, vy, wz = later[VX], later[VY], later[WZ]
        for lane in range(len(cost)):
            along = abs(v[lane] - vx[lane]) + arm * abs(w[lane] - wz[lane])
            excess = max(np.sqrt(along * along + vy[lane] * vy[lane]) - _HARMLESS, np.float32(0.0))
            cost[lane] += weight * excess * excess
        weight *= _DISCOUNT
    return cost
