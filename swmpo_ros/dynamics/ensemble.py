"""A trained probabilistic ensemble, as plain arrays with its normalisation folded in."""

from dataclasses import dataclass

from swmpo_ros.dynamics.dense import ROWS
from swmpo_ros.dynamics.inputs import FIRST_BELIEF_INPUT, MAX_DELAY_STEPS
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.requirements import require, require_shapes

LEAK = 0.01
LOG_VARIANCE_RANGE = (-12.0, 2.0)
_EXTRAPOLATION = 1.25


@dataclass(frozen=True)
class Weights:
    """Leaky-ReLU networks that give the change of (vx, vy, wz) over a step, and its variance.

    The heads read the features: the inputs followed by the last hidden layer.
    """

    first: Floats
    """(members, width, inputs)"""
    context: Floats
    """(members, width, context), added to the first layer's bias."""
    hidden: Floats
    """(members, layers - 1, width, width)"""
    biases: Floats
    """(members, layers, width)"""
    heads: Floats
    """(members, 2, 4, inputs + width): mean, then log variance; the fourth row is padding."""
    head_biases: Floats
    """(members, 2, 4)"""

    def __post_init__(self) -> None:
        # The compiled rollout trusts these shapes.
        members, width, inputs = self.first.shape
        layers = self.biases.shape[1]
        shapes = {
            "context": (members, width, self.context.shape[2]),
            "hidden": (members, layers - 1, width, width),
            "biases": (members, layers, width),
            "heads": (members, 2, ROWS, inputs + width),
            "head_biases": (members, 2, ROWS),
        }
        mismatched = any(getattr(self, name).shape != shape for name, shape in shapes.items())
        if mismatched or width % ROWS or inputs < FIRST_BELIEF_INPUT:
            raise ValueError("the ensemble's layers do not fit together")


@dataclass(frozen=True)
class Ensemble:
    """The networks, and what must be known to use them."""

    weights: Weights
    conditioning: str
    delay_steps: int
    """Steps by which commands are shifted before the networks read them."""
    ramp_limits: Floats
    """(2, 2) as from `inputs.ramp_limits`."""
    command_reach: Floats
    """(2,) largest speed and turn commands in the training data."""
    feature_scale: Floats
    """(members, inputs + width) root mean square of each feature in the training data."""
    interval_scale: Floats
    """(steps, 3) by horizon: turns the raw spread of dx, dy and dyaw into a 90% half-width."""
    slip: SlipModel | None = None
    """The physics in each member, which its network then only corrects."""

    def __post_init__(self) -> None:
        if not 0 <= self.delay_steps <= MAX_DELAY_STEPS or self.ramp_limits.shape != (2, 2):
            raise ValueError("the ensemble's delay or limits are out of range")
        if self.slip and len(self.slip.kinds) != max(self.modes, 1):
            raise ValueError("the slip model needs a kind of ground for each mode")

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        known = {"members": self.members, "features": self.weights.heads.shape[3]}
        require_shapes(self, known, feature_scale="members features", command_reach="2")
        require_shapes(self, interval_scale="steps 3")
        require(self.members and len(self.interval_scale), "there must be members and intervals")
        require(min(self.feature_scale.min(), self.ramp_limits.min()) > 0, "scales must be above 0")
        least = min(self.interval_scale.min(), self.command_reach.min())
        require(least >= 0, "intervals and reach cannot be negative")

    @property
    def trusted_commands(self) -> Floats:
        """(2,) the speed and turn rate up to which it is trusted: a little beyond its data."""
        return _EXTRAPOLATION * self.command_reach

    @property
    def members(self) -> int:
        """Number of networks."""
        return len(self.weights.first)

    @property
    def modes(self) -> int:
        """Number of modes that the networks are conditioned on."""
        return self.weights.first.shape[2] - FIRST_BELIEF_INPUT
