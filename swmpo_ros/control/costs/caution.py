"""Do not count on grip from ground that is not known to have it."""

import numpy as np

from swmpo_ros.control.costs.batch import Batch
from swmpo_ros.dynamics.states import TRUST, VX, VY, WZ
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.kernels import kernel

# Ground once driven may have been misjudged, or have changed. It counts as this much new ground.
_LASTING_DOUBT_M = 0.22
# Speed beyond the terrain map's counts as this much braking for each m/s.
_OVERSPEED_PER_S = np.float32(2.0)
_ZERO, _ONE = np.float32(0.0), np.float32(1.0)


def caution_cost(batch: Batch) -> Floats:
    """Charge for braking or cornering beyond the weakest grip, times the chance of meeting it.

    The robot therefore brakes early and gently for a corner on new ground, which also shows it
    what the ground is.
    """
    grip = batch.grip
    if grip.weakest is None:
        return np.zeros(batch.mean_states.shape[2], np.float32)
    lasting = _LASTING_DOUBT_M * grip.hazard
    numbers = np.array([batch.step, grip.weakest, grip.doubt, grip.hazard, lasting], np.float32)
    return np.float32(batch.settings.caution_weight * batch.step) * _score(
        batch.mean_states, numbers
    )


@kernel
def _score(states: Floats, numbers: Floats) -> Floats:
    step, weakest, present_doubt, hazard, lasting = numbers
    count = states.shape[2]
    cost, doubt = np.zeros(count, np.float32), np.full(count, present_doubt, np.float32)
    for row in range(1, len(states)):
        vx, vy, wz = states[row, VX], states[row, VY], states[row, WZ]
        last_vx, last_vy, trust = states[row - 1, VX], states[row - 1, VY], states[row, TRUST]
        for lane in range(count):
            # Failing to speed up does no harm, so only braking and cornering count.
            along = min((vx[lane] - last_vx[lane]) / step - wz[lane] * vy[lane], _ZERO)
            across = (vy[lane] - last_vy[lane]) / step + wz[lane] * vx[lane]
            excess = max(np.sqrt(along * along + across * across) - weakest, _ZERO)
            speed = abs(vx[lane])
            doubt[lane] = (doubt[lane] + hazard * speed * step) * (_ONE - trust[lane])
            if trust[lane] < _ZERO:  # The terrain map warns, and gives a speed.
                doubt[lane] = _ONE
                excess += _OVERSPEED_PER_S * max(speed + trust[lane], _ZERO)
            cost[lane] += (lasting + doubt[lane]) * excess * speed
    return cost
