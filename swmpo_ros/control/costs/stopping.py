"""Never go faster than the ground allows a stop from: before an obstacle, or at the end."""

import numpy as np

from swmpo_ros.control.costs.batch import Batch
from swmpo_ros.control.scene import Field
from swmpo_ros.dynamics.states import COS, SIN, VX, VY, X, Y
from swmpo_ros.perception.space import CELL_M
from swmpo_ros.support.arrays import Floats, Single
from swmpo_ros.support.kernels import kernel

_REACTION_S = np.float32(0.2)
_OVERRUN_COST_PER_M = 50.0
_CHECKED_EVERY = 3
_SLOW, _SLIDING = np.float32(0.15), np.float32(0.2)
_LUNGE_S = np.float32(0.9)


def stopping_cost(batch: Batch) -> Floats:
    """Charge for the distance by which a straight skid to rest would overrun."""
    grip, guide = np.float32(batch.grip.present), batch.guide
    cost = overrun_cost(batch, batch.mean_states, batch.field)
    if guide.ends_here:
        end = guide.points[-1].astype(np.float32)
        # The way to the end is at least this long, even where a lap starts beside it.
        left = np.float32(guide.remaining)
        cost += np.float32(5.0 * batch.step) * _overshoot(batch.mean_states, end, left, grip)
    return cost


def overrun_cost(batch: Batch, states: Floats, field: Field) -> Floats:
    """Charge for skids past a field's points, on the worst ground that there may be."""
    if not len(field.points):
        return np.zeros(states.shape[2], np.float32)
    body, grip = batch.robot.outline, np.float32(min(batch.grip.present, batch.settings.least_grip))
    side = max(body.left, body.right)
    radius = max(body.back if batch.guide.reverse else body.front, side) + CELL_M / 2
    # In a doorway only a smaller disc fits, and that has further to go.
    disc = side - CELL_M / 2 if batch.guide.squeezing else radius
    sizes = np.float32(disc), np.float32(radius - disc)
    return _OVERRUN_COST_PER_M * _overrun(states, field.distance, grip, *sizes)


@kernel
def _overrun(
    states: Floats, distance: Floats, grip: Single, radius: Single, nose: Single
) -> Floats:
    overrun = np.zeros(states.shape[2], np.float32)
    for row in range(2, len(states), _CHECKED_EVERY):
        urgency = np.float32(1.0 / row)
        now = states[row]
        for lane in range(len(overrun)):
            vx, vy, cos, sin = now[VX, lane], now[VY, lane], now[COS, lane], now[SIN, lane]
            speed = np.sqrt(vx * vx + vy * vy)
            if not speed > _SLOW:
                continue
            place = now[X, lane], now[Y, lane]
            course = (cos * vx - sin * vy) / speed, (sin * vx + cos * vy) / speed
            skid = nose + speed * (_REACTION_S + speed / (grip + grip))
            overrun[lane] += urgency * _beyond(distance, place, course, skid, radius)
            # A sliding robot that meets grip shoots off where it points.
            if abs(vy) > _SLIDING and vx > 0.0:
                lunge = speed * _LUNGE_S
                overrun[lane] += urgency * _beyond(distance, place, (cos, sin), lunge, radius)
    return overrun


@kernel
def _beyond(
    distance: Floats,
    place: tuple[Single, Single],
    direction: tuple[Single, Single],
    needed: Single,
    radius: Single,
) -> Single:
    """Return how much of a straight run lies past the first obstacle that a disc meets."""
    cells, per_metre = len(distance), np.float32(1 / CELL_M)
    middle, gone = np.float32(cells / 2), np.float32(CELL_M)
    while gone < needed:
        i = (place[0] + gone * direction[0]) * per_metre + middle
        j = (place[1] + gone * direction[1]) * per_metre + middle
        if not (0.0 <= i < cells and 0.0 <= j < cells):
            break
        room = distance[np.uintp(i), np.uintp(j)] - radius
        if room < 0.0:
            return needed - gone
        gone += max(room, np.float32(CELL_M))
    return np.float32(0.0)


@kernel
def _overshoot(states: Floats, end: Floats, left: Single, grip: Single) -> Floats:
    overshoot = np.zeros(states.shape[2], np.float32)
    for row in range(1, len(states)):
        xs, ys, vx, vy = states[row, X], states[row, Y], states[row, VX], states[row, VY]
        for lane in range(len(overshoot)):
            direct = np.sqrt((xs[lane] - end[0]) ** 2 + (ys[lane] - end[1]) ** 2)
            room = max(direct, left - np.float32(2.0) * np.sqrt(xs[lane] ** 2 + ys[lane] ** 2))
            needed = (vx[lane] ** 2 + vy[lane] ** 2) / (np.float32(1.4) * grip)
            overshoot[lane] += max(needed - room, np.float32(0.0))
    return overshoot
