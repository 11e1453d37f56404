"""The settings and the stored state of a policy optimisation run."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.world_model import FORMS, Repertoire, Trajectory
from swmpo_ros.support.arrays import Bools, Floats
from swmpo_ros.support.requirements import require
from swmpo_ros.support.settings import Settings, setting

KIND = "policy run"


@dataclass(frozen=True)
class PolicySettings(Settings):
    """One round is real interaction, predicate synthesis, then optimisation in the model."""

    round_steps: int = setting(50, "Real steps in each round.", "", (1, 1_000_000))
    updates: int = setting(150, "Gradient steps in each round.", "", (1, 1_000_000))
    rollouts: int = setting(100, "Model rollouts per 100 gradient steps.", "", (1, 10_000))
    horizon: int = setting(30, "Steps in a model rollout.", "", (1, 1000))
    real_share: float = setting(0.1, "Share of real transitions in a batch.", "", (0.0, 1.0))
    show_mode: bool = setting(True, "Tell the policy which mode the predicates expect.")
    form: str = setting("default", "How primitives and predicates are learned.", choices=FORMS)


DEFAULTS = PolicySettings()


@dataclass(frozen=True)
class Experience:
    """Transitions, as an agent learns from them."""

    observations: Floats
    """(n, d)"""
    actions: Floats
    """(n, a)"""
    following: Floats
    """(n, d)"""
    rewards: Floats
    """(n,)"""
    terminal: Bools
    """(n,) nothing follows. Running out of time does not count."""

    def __len__(self) -> int:
        return len(self.rewards)

    def sample(self, count: int, random: np.random.Generator) -> "Experience":
        """Draw rows with replacement."""
        rows = random.integers(len(self), size=count)
        return Experience(*(column[rows] for column in vars(self).values()))

    @staticmethod
    def concatenate(parts: "list[Experience]") -> "Experience":
        """Join parts end to end."""
        columns = zip(*(vars(part).values() for part in parts), strict=True)
        return Experience(*map(np.concatenate, columns))


@dataclass(frozen=True)
class RealEpisode:
    """A real episode, or as much of it as has been run."""

    trajectory: Trajectory
    total_reward: float
    """As the environment gave it."""
    terminated: bool


@dataclass(frozen=True)
class Run:
    """All that is needed to carry on. Model rollouts are not kept: each round makes its own."""

    settings: PolicySettings
    seed: int
    scaling: Scaling
    """Of observations, on their way to the agent."""
    repertoire: Repertoire | None
    """None learns from real transitions alone."""
    episodes: tuple[RealEpisode, ...]
    agent: dict[str, NDArray[Any]]
    """Weights and optimiser moments; empty before the first round."""
    names: tuple[str, ...] | None = None
    """Of the observation's columns, for printing the rules."""

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require(0 <= self.seed < 2**32, f"seed must be within 0 to 2**32 - 1, not {self.seed}")
        trajectories, size = [each.trajectory for each in self.episodes], len(self.scaling.centre)
        widths = {(t.observations.shape[1], t.actions.shape[1]) for t in trajectories}
        if self.repertoire:
            inputs, outputs = self.repertoire.primitives.inputs, self.repertoire.primitives.outputs
            widths.add((len(outputs.centre), len(inputs.centre) - len(outputs.centre)))
        fit = len(widths) <= 1 and all(width == size for width, _ in widths)
        require(fit, "its parts disagree on the size of an observation or an action")
        require(not self.names or len(self.names) == size, "its names do not fit an observation")
