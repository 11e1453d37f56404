"""A learned world model as a Gymnasium environment, with batched rollouts for training."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import gymnasium
import numpy as np
from gymnasium.spaces import Box

from swmpo_ros.errors import InputError
from swmpo_ros.learning.policy_predicates import synthesise_for_control
from swmpo_ros.learning.policy_run import Experience
from swmpo_ros.modes.world_model import Repertoire, Trajectory, WorldModel
from swmpo_ros.support.arrays import Bools, Floats, Ints

Policy = Callable[[Floats], Floats]


class Dynamics(Protocol):
    """What rollouts need of a model."""

    def step(self, observations: Floats, actions: Floats, modes: Ints) -> tuple[Floats, Ints]:
        """Advance n rollouts from their last (n,) modes; return next observations and modes."""


@dataclass(frozen=True)
class Objective:
    """The task, as functions of (n, d) observations, (n, a) actions and the next observations."""

    reward: Callable[[Floats, Floats, Floats], Floats]
    """Returns (n,) rewards."""
    terminal: Callable[[Floats, Floats, Floats], Bools] | None = None
    """Returns (n,) flags that the episode ends; None if only time ends it."""

    def judge(self, observations: Floats, actions: Floats, following: Floats) -> Experience:
        """Complete transitions with their rewards and endings."""
        given, count = (observations, actions, following), len(actions)
        rewards = np.asarray(self.reward(*given), float)
        terminal = np.asarray(self.terminal(*given) if self.terminal else np.zeros(count), bool)
        for name, values in (("reward", rewards), ("terminal", terminal)):
            if values.shape != (count,) or not np.isfinite(values).all():
                raise InputError(
                    f"the {name} function must return one finite value per row, shape ({count},); "
                    f"it returned shape {values.shape}, {(~np.isfinite(values)).sum()} not finite"
                )
        return Experience(*given, rewards, terminal)


def flat_boxes(environment: gymnasium.Env[Any, Any]) -> tuple[Box, Box]:
    """Return the observation and action spaces, or refuse those that cannot be modelled."""
    observed, acted = environment.observation_space, environment.action_space
    if not isinstance(observed, Box) or len(observed.shape) != 1:
        raise InputError(
            f"observations must be a flat Box, not {observed}; "
            "wrap the environment in gymnasium.wrappers.FlattenObservation"
        )
    if not isinstance(acted, Box) or len(acted.shape) != 1 or not acted.is_bounded():
        raise InputError(f"actions must be a flat Box with finite bounds, not {acted}")
    return observed, acted


def check_sizes(
    environment: gymnasium.Env[Any, Any],
    trajectories: Sequence[Trajectory],
    names: Sequence[str] = (),
) -> None:
    """Refuse trajectories, or names of observed columns, that do not fit the environment."""
    wanted = tuple(space.shape[0] for space in flat_boxes(environment))
    if len(names) not in (0, wanted[0]):
        raise InputError(
            f"{len(names)} names do not fit {wanted[0]} observation columns; "
            "name each of them, and no action"
        )
    for each in trajectories:
        found = each.observations.shape[1], each.actions.shape[1]
        if found != wanted:
            raise InputError(
                f"observations and actions have sizes {found} in the trajectories and {wanted} "
                "in the environment; use one kind of environment"
            )


class ModelEnv(gymnasium.Env[Any, Any]):
    """Short episodes in a model, each from a state that was really visited (SWMPO, section 6.3)."""

    def __init__(
        self,
        like: gymnasium.Env[Any, Any],
        objective: Objective,
        model: Dynamics,
        starts: tuple[Floats, Ints],
        horizon: int = 30,
    ) -> None:
        """Take the spaces of `like`, and start from (n, d) observations with their last modes."""
        self.observation_space, self.action_space = self._boxes = flat_boxes(like)
        self.model = model
        self._objective, self._starts, self._horizon = objective, starts, horizon
        self._state, self._steps = (starts[0][:1], starts[1][:1]), 0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Jump to a random real state."""
        super().reset(seed=seed, options=options)
        self._state, self._steps = self._draw(1, self.np_random), 0
        return self._seen()

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Step the model. `info["mode"]` is the mode that made the step."""
        if np.shape(action) != self.action_space.shape or not np.isfinite(action).all():
            raise InputError(f"an action is finite numbers in {self.action_space}, not {action!r}")
        made, modes = self._advance(*self._state, np.reshape(action, (1, -1)))
        self._state, self._steps = (made.following, modes), self._steps + 1
        observation, info = self._seen()
        truncated = self._steps >= self._horizon
        return observation, float(made.rewards[0]), bool(made.terminal[0]), truncated, info

    def rollouts(self, policy: Policy, count: int, random: np.random.Generator) -> Experience:
        """Run `count` episodes side by side, under a policy that takes (n, d) observations."""
        observations, modes = self._draw(count, random)
        parts: list[Experience] = []
        while len(modes) and len(parts) < self._horizon:
            made, modes = self._advance(observations, modes, policy(observations))
            parts.append(made)
            observations, modes = made.following[~made.terminal], modes[~made.terminal]
        return Experience.concatenate(parts)

    def _draw(self, count: int, random: np.random.Generator) -> tuple[Floats, Ints]:
        observations, modes = self._starts
        rows = random.integers(len(modes), size=count)
        return observations[rows], modes[rows]

    def _advance(
        self, observations: Floats, modes: Ints, actions: Floats
    ) -> tuple[Experience, Ints]:
        observed, acted = self._boxes
        actions = np.clip(actions, acted.low, acted.high)
        following, modes = self.model.step(observations, actions, modes)
        following = np.clip(following, observed.low, observed.high)
        return self._objective.judge(observations, actions, following), modes

    def _seen(self) -> tuple[Floats, dict[str, Any]]:
        observations, modes = self._state
        return observations[0].astype(self._boxes[0].dtype), {"mode": int(modes[0])}


class MachineEnv(ModelEnv):
    """The state machine of the terrain on which some trajectories were recorded."""

    def __init__(
        self,
        like: gymnasium.Env[Any, Any],
        objective: Objective,
        repertoire: Repertoire,
        trajectories: Sequence[Trajectory],
        horizon: int = 30,
        names: Sequence[str] = (),
    ) -> None:
        check_sizes(like, trajectories, names)
        machine, starts = synthesise_for_control(repertoire, trajectories)
        self.machine = replace(machine, guards=tuple(names) or machine.guards)
        super().__init__(like, objective, WorldModel(repertoire, self.machine), starts, horizon)

    def expected_modes(self, observations: Floats) -> Floats:
        """Return (n, modes): the share of modes from which the predicates lead to each one."""
        successors = self.machine.successors(observations)
        return np.eye(successors.shape[1])[successors].mean(axis=1)
