"""The model-based baseline: Algorithm 3 with an ensemble of networks for the state machine."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from swmpo_ros.learning.policy import PolicyOptimiser
from swmpo_ros.learning.policy_world import ModelEnv
from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.fit.networks import Effort, perceptron
from swmpo_ros.modes.world_model import Trajectory, transitions
from swmpo_ros.support.arrays import Floats, Ints

_MEMBERS = 5
_HIDDEN = (64, 64)
_BATCH = 64
_WEIGHT_DECAY = 0.05


@dataclass(frozen=True)
class Training:
    """How the ensemble learns."""

    offline_updates: int = 1500
    round_updates: int = 150
    rate: float = 0.01
    offline_share: float = 0.0
    """Of each batch, once there are real steps."""


class Monolith:
    """Networks that predict an observation's change, given the terrain's identity.

    Without that, the offline terrains would contradict each other wherever their modes differ.
    """

    def __init__(
        self, scaling: Scaling, offline: Sequence[Sequence[Trajectory]], training: Training
    ) -> None:
        """Learn from each offline terrain's trajectories."""
        self._scaling, self._training, self._terrains = scaling, training, len(offline)
        views = [transitions(each)[0] for each in offline]
        changes = np.vstack([view.outputs for view in views])
        self._unit = np.sqrt(np.mean(changes**2, axis=0))
        inputs = torch.cat([self._inputs(view.inputs, index) for index, view in enumerate(views)])
        self._offline = torch.hstack([inputs, torch.tensor(changes / self._unit).float()])
        sizes = (inputs.shape[1], *_HIDDEN, len(self._unit))
        members: list[Any] = [perceptron(sizes) for _ in range(_MEMBERS)]
        self._stacked = list(torch.func.stack_module_state(members)[0].values())
        self._optimiser = torch.optim.AdamW(self._stacked, weight_decay=_WEIGHT_DECAY, fused=True)
        self._train(self._offline, training.offline_updates)

    def fit(self, real: Sequence[Trajectory]) -> None:
        """Carry on with all real transitions."""
        view, _ = transitions(real)
        changes = torch.tensor(view.outputs / self._unit).float()
        rows = torch.hstack([self._inputs(view.inputs, self._terrains), changes])
        self._train(rows, self._training.round_updates)

    def step(self, observations: Floats, actions: Floats, modes: Ints) -> tuple[Floats, Ints]:
        """Advance n rollouts, each by a random member. There is one mode."""
        inputs = self._inputs(np.hstack([observations, actions]), self._terrains)
        with torch.no_grad():
            changes = self._predict(inputs.expand(_MEMBERS, -1, -1))
        chosen = changes[torch.randint(_MEMBERS, (len(modes),)), torch.arange(len(modes))]
        return observations + self._unit * chosen.numpy(), modes

    def _train(self, rows: torch.Tensor, updates: int) -> None:
        size, old = len(self._unit), round(self._training.offline_share * _BATCH)
        sources = (rows, _BATCH - old), (self._offline, old)
        for rate in Effort(0.0, updates, updates, self._training.rate).rates(0).tolist():
            parts = [each[torch.randint(len(each), (_MEMBERS, count))] for each, count in sources]
            batch = torch.cat(parts, dim=1)
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.zero_grad()
            (self._predict(batch[..., :-size]) - batch[..., -size:]).norm(dim=2).mean().backward()
            self._optimiser.step()

    def _predict(self, values: torch.Tensor) -> torch.Tensor:
        layers = zip(self._stacked[::2], self._stacked[1::2], strict=True)
        for depth, (weights, biases) in enumerate(layers):
            values = torch.baddbmm(biases[:, None], values.relu() if depth else values, weights.mT)
        return values

    def _inputs(self, rows: Floats, terrain: int) -> torch.Tensor:
        observations, actions = np.hsplit(rows, [len(self._unit)])
        identity = np.tile(np.arange(self._terrains + 1) == terrain, (len(rows), 1))
        return torch.tensor(np.hstack([self._scaling(observations), actions, identity])).float()


class MonolithOptimiser(PolicyOptimiser):
    """Differs from `PolicyOptimiser` in the model alone, which is set before it learns."""

    model: Monolith

    def _model_world(self) -> ModelEnv:
        self.model.fit([each.trajectory for each in self.run.episodes])
        observations = self._real_experience().observations
        starts, horizon = (
            (observations, np.zeros(len(observations), int)),
            self.run.settings.horizon,
        )
        return ModelEnv(self._environment, self._objective, self.model, starts, horizon)
