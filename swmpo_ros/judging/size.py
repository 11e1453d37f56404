"""Whether a robot's outline shows that a model is not its own."""

from swmpo_ros.dynamics.model import Model
from swmpo_ros.robot import Robot

# Payloads and padding change an outline by less than this factor, one way at least.
_OTHER_SIZE_FACTOR = 1.4


def other_size(model: Model, robot: Robot) -> str:
    """Say how a robot's outline shows that it is not the model's, if training was told that."""
    if not any(name.startswith("footprint") for name in model.stated_limits):
        return ""
    here, own = robot.outline, model.robot.outline
    factors = sorted((here.length / own.length, here.width / own.width))
    if factors[0] < _OTHER_SIZE_FACTOR and factors[1] > 1.0 / _OTHER_SIZE_FACTOR:
        return ""
    return (
        f"the model is of another robot: this one is {here.length:.2f} by {here.width:.2f} m, and "
        f"its own {own.length:.2f} by {own.width:.2f} m; train on this robot's logs"
    )
