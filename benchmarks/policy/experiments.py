"""The tasks, and each method's settings. None was chosen on a seed that is reported."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from benchmarks.policy.monolith import Training
from swmpo_ros.learning.policy_run import DEFAULTS, PolicySettings
from swmpo_ros.sim.tasks import TerrainEnv, point_mass, tracked_rover
from swmpo_ros.support.arrays import Floats

TITLES = {"swmpo": "SWMPO", "monolithic": "Ensemble", "model_free": "Model-free SAC"}


@dataclass(frozen=True)
class Method:
    """A learner's settings."""

    units: tuple[float, ...] | None = None
    """What networks take as one unit of each observed column; None leaves that to `start`."""
    settings: PolicySettings = DEFAULTS
    sac: dict[str, Any] = field(default_factory=dict)
    ensemble: Training | None = None


@dataclass(frozen=True)
class Experiment:
    """A task, how long it is learned, and the methods by name."""

    environment: Callable[[int], TerrainEnv]
    reward: Callable[[Floats, Floats, Floats], Floats]
    episode_steps: int
    episodes: int
    centre: tuple[float, ...]
    """The observation that goes with a method's `units`."""
    methods: Mapping[str, Method]


_SHORT_ROLLOUTS = PolicySettings(horizon=10, rollouts=300)
_MASS = Method((1.5, 1.5, 1.0, 1.0), sac={"gamma": 0.93, "ent_coef": 0.005, "batch_size": 256})
_ROVER = Method((1.0, 1.0, 1.0, 0.5))
EXPERIMENTS = {
    "point_mass": Experiment(
        point_mass.PointMass,
        point_mass.reward,
        point_mass.EPISODE_STEPS,
        20,
        (6.0, 0.0, 0.0, 0.0),
        {
            "swmpo": Method(),
            "monolithic": replace(_MASS, settings=_SHORT_ROLLOUTS, ensemble=Training()),
            "model_free": _MASS,
        },
    ),
    "tracked_rover": Experiment(
        tracked_rover.TrackedRover,
        tracked_rover.reward,
        tracked_rover.EPISODE_STEPS,
        15,
        (4.0, 0.0, 0.0, 0.5),
        {
            "swmpo": Method(),
            "monolithic": replace(_ROVER, settings=_SHORT_ROLLOUTS, ensemble=Training()),
            "model_free": _ROVER,
        },
    ),
}
