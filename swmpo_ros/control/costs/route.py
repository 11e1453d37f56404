"""Stay on the route and get along it."""

import numpy as np

from swmpo_ros.control.costs.batch import Batch
from swmpo_ros.dynamics.states import COS, SIN, X, Y
from swmpo_ros.support.arrays import Floats, Single
from swmpo_ros.support.kernels import kernel

# Near errors count more than their weight and later ones far less, since feedback will correct
# those. Were progress discounted as much, it would pay to put off a hard corner.
_PRESENT_SHARE, _PROGRESS_DISCOUNT_PER_S = 4.5, 0.9
# The less grip there is, in m/s^2, the less feedback can correct.
_GRIPS, _ERROR_DISCOUNTS_PER_S = (0.8, 2.5), (0.47, 0.33)
# Beyond this distance the cost grows linearly, so that a far route still lets the robot move.
_QUADRATIC_M = np.float32(0.3)
_MAX_ADVANCE_M = np.float32(1.0)
_DETOUR_SHARE, _UNTRACKED_SHARE = 0.1, 0.005
# Turning on the spot to mend the last centimetres would only put off the arrival.
_ARRIVED_SHARE = 0.05
# Facing a point this far ahead makes turning at a corner, or after a spin, pay at once.
_LOOK_AHEAD_M = np.float32(0.8)
_FACING_PER_M_S = 1.2
_ZERO = np.float32(0.0)
# Rows of what `_project` finds.
_SQUARED, _PLACE, _AHEAD_X, _AHEAD_Y = range(4)


def route_cost(batch: Batch) -> Floats:
    """Charge for distance from the route and for facing away from it; reward progress along it."""
    guide = batch.guide
    share = _DETOUR_SHARE if guide.detouring else 1.0 if guide.tracked else _UNTRACKED_SHARE
    # A robot that dawdles may have no exact way on.
    weight = max(_PRESENT_SHARE / guide.urgency, 1.0) * share * batch.settings.route_weight
    times = np.arange(len(batch.mean_states))[:, None] * batch.step
    kept = np.interp(min(batch.grip.present, batch.grip.ahead), _GRIPS, _ERROR_DISCOUNTS_PER_S)
    discounts = np.array([kept, kept, _PROGRESS_DISCOUNT_PER_S]) ** times
    prices = discounts * [weight * batch.step, _FACING_PER_M_S * batch.step, guide.urgency]
    if guide.arrived(batch.settings.position_tolerance):
        prices[:, :2] *= _ARRIVED_SHARE
    points, place = guide.points.astype(np.float32), np.float32(guide.place)
    gear = np.float32(-1.0 if guide.reverse else 1.0)
    return _score(batch.mean_states, points, place, gear, prices.astype(np.float32))


@kernel
def _score(states: Floats, points: Floats, start: Single, gear: Single, prices: Floats) -> Floats:
    count = states.shape[2]
    cost, place = np.zeros(count, np.float32), np.full(count, start, np.float32)
    found = np.zeros((4, count), np.float32)
    squared, reached = found[_SQUARED], found[_PLACE]
    ahead_x, ahead_y = found[_AHEAD_X], found[_AHEAD_Y]
    for row in range(1, len(states)):
        xs, ys, cos, sin = states[row, X], states[row, Y], states[row, COS], states[row, SIN]
        last_xs, last_ys = states[row - 1, X], states[row - 1, Y]
        _project(xs, ys, place, points, found)
        off_price, facing_price, reward = prices[row]
        for lane in range(count):
            beyond = max(np.sqrt(squared[lane]) - _QUADRATIC_M, _ZERO)
            dx, dy = ahead_x[lane] - xs[lane], ahead_y[lane] - ys[lane]
            averted = np.sqrt(dx * dx + dy * dy) - gear * (dx * cos[lane] + dy * sin[lane])
            cost[lane] += off_price * (squared[lane] - beyond * beyond) + facing_price * averted
        for lane in range(count):
            # Cutting a corner earns no more than the distance driven.
            moved = np.sqrt((xs[lane] - last_xs[lane]) ** 2 + (ys[lane] - last_ys[lane]) ** 2)
            cost[lane] -= reward * min(reached[lane] - place[lane], moved)
            place[lane] = reached[lane]
    return cost


@kernel
def _project(xs: Floats, ys: Floats, place: Floats, points: Floats, found: Floats) -> None:
    """Find each position's nearest place close to its last one, and the point to look at."""
    squared, reached = found[_SQUARED], found[_PLACE]
    ahead_x, ahead_y = found[_AHEAD_X], found[_AHEAD_Y]
    for lane in range(len(xs)):
        squared[lane], reached[lane] = np.float32(1e12), place[lane]
    arc = _ZERO
    for segment in range(len(points) - 1):
        x, y = points[segment, 0], points[segment, 1]
        dx, dy = points[segment + 1, 0] - x, points[segment + 1, 1] - y
        length = max(np.sqrt(dx * dx + dy * dy), np.float32(1e-6))
        dx, dy = dx / length, dy / length
        for lane in range(len(xs)):
            # Only the stretch near the last place counts, so a hairpin cannot be cut.
            low = max(place[lane] - _MAX_ADVANCE_M - arc, _ZERO)
            high = min(place[lane] + _MAX_ADVANCE_M - arc, length)
            along = min(max((xs[lane] - x) * dx + (ys[lane] - y) * dy, low), high)
            gap = (xs[lane] - x - along * dx) ** 2 + (ys[lane] - y - along * dy) ** 2
            nearer = (low <= high) & (gap <= squared[lane] + np.float32(1e-5))
            squared[lane] = gap if nearer else squared[lane]
            reached[lane] = arc + along if nearer else reached[lane]
        for lane in range(len(xs)):
            along = min(place[lane] + _LOOK_AHEAD_M - arc, length)
            ahead_x[lane] = x + along * dx if along >= 0.0 else ahead_x[lane]
            ahead_y[lane] = y + along * dy if along >= 0.0 else ahead_y[lane]
        arc += length
