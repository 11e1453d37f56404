"""What a cost is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from swmpo_ros.control.leg import Guide
from swmpo_ros.control.scene import Field, Scene
from swmpo_ros.control.settings import ControlSettings
from swmpo_ros.robot import Robot
from swmpo_ros.support.arrays import Floats

# Well above any other cost, yet small enough that float32 still ranks two hits.
HIT_COST = 1000.0


@dataclass(frozen=True)
class Grip:
    """What is believed of the ground, in m/s^2."""

    present: float
    weakest: float | None = None
    """Of all the modes that the model knows, or else of its training logs."""
    doubt: float = 0.0
    """The probability that the robot is on the weakest one now."""
    hazard: float = 0.04
    """The chance, for each metre of unvisited ground, that it turns slippery."""
    ahead: float = math.inf
    """The least of the known ground along the way."""


@dataclass(frozen=True)
class Batch:
    """One round of rollouts, and the scene that they are judged in."""

    states: Floats
    """(steps + 1, CHANNELS, members * samples), as described in `dynamics.states`."""
    mean_states: Floats
    """(steps + 1, CHANNELS, samples), averaged over the members."""
    commands: Floats
    """(steps, 2, samples), without any trim for a weak side."""
    last_command: Floats
    pose: Floats
    """(3,) the robot in the odometry frame; add its x and y to a state's to get there."""
    step: float
    guide: Guide
    scene: Scene
    grip: Grip
    robot: Robot
    settings: ControlSettings

    @property
    def field(self) -> Field:
        """The distances to obstacles."""
        return self.scene.obstacles


Cost = Callable[[Batch], Floats]
"""Returns a cost for each rollout, or for each sample."""
