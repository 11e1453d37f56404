"""Plain ways to follow the guide, offered to MPPI beside its samples so that it is never lost."""

import math

import numpy as np

from swmpo_ros.control.leg import Guide
from swmpo_ros.control.sampling import Bounds, untrimmed
from swmpo_ros.ramps import compiled_ramped
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.kernels import kernel

# Share of top speed, look-ahead in metres, and a gain on the turn for ground that turns poorly.
_STYLES = np.array(
    [
        (speed, ahead, gain)
        for speed, ahead in ((1.0, 1.2), (0.65, 0.8), (0.35, 0.5))
        for gain in (1.0, 1.6)
    ]
)
_SPACING_M = 0.1
_TURN_GAIN = 2.0
_GENTLE_BRAKING = 0.6


def pursuits(
    guide: Guide, yaw: float, bounds: Bounds, tolerance: float, horizon: int, step: float
) -> Floats:
    """Return (horizon, 2, n) commands of a unicycle that chases a point ahead on the guide."""
    route = guide.route
    way = route.at(np.arange(guide.place, max(route.length, guide.place) + _SPACING_M, _SPACING_M))
    final_yaw = math.nan if guide.final_yaw is None else guide.final_yaw
    # Backwards is forwards for a robot that faces the other way.
    gear = np.array([-1.0 if guide.reverse else 1.0, 1.0], np.float32)
    about = math.pi * guide.reverse
    ending = np.array([float(guide.ends_here), tolerance, final_yaw + about])
    last = untrimmed(bounds.last[:, None], bounds.trim)[:, 0] * gear
    span = np.sort(bounds.span * gear[:, None])
    return gear[:, None] * _chase(way, ending, yaw + about, last, span, bounds.ramps, horizon, step)


@kernel
def _chase(
    way: Floats,
    ending: Floats,
    start_yaw: float,
    last: Floats,
    span: Floats,
    ramps: Floats,
    horizon: int,
    step: float,
) -> Floats:
    ends_here, tolerance, final_yaw = ending
    commands = np.empty((horizon, 2, len(_STYLES)), np.float32)
    for style in range(len(_STYLES)):
        share, ahead, gain = _STYLES[style]
        x, y, yaw, v, w, target = 0.0, 0.0, start_yaw, float(last[0]), float(last[1]) / gain, 0
        for row in range(horizon):
            while (
                target < len(way) - 1 and math.hypot(way[target, 0] - x, way[target, 1] - y) < ahead
            ):
                target += 1
            dx, dy = way[target, 0] - x, way[target, 1] - y
            heading, speed = math.atan2(dy, dx), share * span[0, 1]
            if ends_here:
                left = math.hypot(dx, dy) + (len(way) - 1 - target) * _SPACING_M
                speed = min(speed, math.sqrt(2.0 * _GENTLE_BRAKING * left), 1.5 * left)
                if left < tolerance / 2:
                    heading, speed = yaw if math.isnan(final_yaw) else final_yaw, 0.0
            error = (heading - yaw + math.pi) % math.tau - math.pi
            speed *= max(math.cos(error), 0.0) ** 2
            turn = min(max(_TURN_GAIN * error, span[1, 0] / gain), span[1, 1] / gain)
            v = compiled_ramped(v, speed, ramps[0, 0], ramps[0, 1])
            w = compiled_ramped(w, turn, ramps[1, 0] / gain, ramps[1, 1] / gain)
            commands[row, 0, style], commands[row, 1, style] = v, w * gain
            yaw += w * step
            x, y = x + v * step * math.cos(yaw), y + v * step * math.sin(yaw)
    return commands
