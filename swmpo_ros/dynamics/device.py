"""The ensemble's rollout in torch, for a GPU. It gives the same states as `rollout`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import leaky_relu

from swmpo_ros.dynamics.ensemble import LEAK, Ensemble
from swmpo_ros.dynamics.inputs import DRIVE_TAPS
from swmpo_ros.dynamics.residual import LARGEST_RESIDUAL, residual
from swmpo_ros.dynamics.rollout import prepared, roll_ensemble
from swmpo_ros.dynamics.states import CHANNELS, Start
from swmpo_ros.errors import InputError
from swmpo_ros.slip.parameters import GRIP
from swmpo_ros.slip.tyres import contact, substep
from swmpo_ros.support.arrays import Floats

_AGREEMENT = 0.02


class DeviceRollouts:
    """On CUDA the whole rollout is replayed as one graph, since launching kernels is the cost."""

    def __init__(self, ensemble: Ensemble, step: float, device: str) -> None:
        self.ensemble = ensemble
        """May be replaced by one that differs only in its numbers."""
        self._step, self._name = step, device
        self._shapes: list[tuple[int, ...]] = []
        self._inputs: list[Tensor] = []
        self._run: Callable[[], Tensor] = self._roll

    def __call__(self, start: Start, commands: Floats) -> Floats:
        """Return states for (steps, 2, samples) commands."""
        given = prepared(self.ensemble, start, commands)
        first, hidden, biases, heads, head_biases = given.layers
        rows = np.arange(-len(commands), 0)[:, None] - DRIVE_TAPS[:, 0]
        drive = given.drive[rows, DRIVE_TAPS[:, 1]]
        layers = (first, hidden, biases, heads[:, 0, :3], head_biases[:, 0, :3])
        arrays: tuple[Any, ...] = (
            *layers,
            drive,
            given.present,
            given.tilt_and_belief,
            given.fastest,
            *given.ground,
            *given.physics,
            LARGEST_RESIDUAL,
        )
        if [array.shape for array in arrays] != self._shapes:
            return self._prepare(arrays, start, commands)
        for tensor, array in zip(self._inputs, arrays, strict=True):
            tensor.copy_(torch.from_numpy(array))
        return self._run().cpu().numpy()

    def _prepare(self, arrays: tuple[Any, ...], start: Start, commands: Floats) -> Floats:
        """Set up for these shapes, and check against the CPU: a broken GPU can seem usable."""
        try:
            self._inputs = [torch.tensor(array, device=self._name) for array in arrays]
            self._run = self._captured() if self._name == "cuda" else self._roll
            states = self._run().cpu().numpy()
        except (RuntimeError, AssertionError) as error:
            cause = str(error).partition("\n")[0]
            raise InputError(f"device {self._name} does not work ({cause}); use cpu") from error
        expected = roll_ensemble(self.ensemble, start, commands, self._step).states
        if not np.allclose(states[:3], expected[:3], atol=_AGREEMENT, equal_nan=True):
            raise InputError(f"device {self._name} gives other results than the CPU; use cpu")
        self._shapes = [array.shape for array in arrays]
        return states

    def _captured(self) -> Callable[[], Tensor]:
        self._roll()  # Libraries set themselves up on first use, which a graph cannot record.
        torch.cuda.synchronize()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            states = self._roll()

        def replay() -> Tensor:
            graph.replay()
            return states

        return replay

    def _roll(self) -> Tensor:
        first, hidden, biases, head, head_bias, taps, present, tilt_and_belief = self._inputs[:8]
        fastest = self._inputs[8][:, None]
        shape = (len(first), -1, taps.shape[2])
        state = present[None, :, None].expand(shape)
        belief = tilt_and_belief[None, 2:, None].expand(shape)
        downhill = _turned(tilt_and_belief[None, :2, None].expand(shape), state[:, 2:4])
        states = [state]
        for row, tapped in enumerate(taps):
            place, heading, velocity = state[:, :2], state[:, 2:4], state[:, 4:7]
            belief, trust = self._stepped(place, belief)
            tilt = _turned(downhill, torch.cat([heading[:, :1], -heading[:, 1:]], dim=1))
            coriolis = velocity[:, :2] * velocity[:, 2:]
            inputs = torch.cat([velocity, coriolis, tilt, tapped.expand(shape), belief], dim=1)
            units = inputs
            for weight, bias in zip((first, *hidden.unbind(1)), biases.unbind(1), strict=True):
                units = leaky_relu(torch.baddbmm(bias[..., None], weight, units), LEAK)
            features = torch.cat([inputs, units], dim=1)
            change = torch.baddbmm(head_bias[..., None], head, features)
            if self.ensemble.slip:
                reached = self._slipped(row, velocity, tilt, belief, change)
            else:
                reached = velocity + change
            reached = reached.clamp(-fastest, fastest)
            turn = (velocity[:, 2:] + reached[:, 2:]) * (self._step / 2)
            facing = _turned(heading, torch.cat([turn.cos(), turn.sin()], dim=1))
            moved = _turned(velocity[:, :2], heading) + _turned(reached[:, :2], facing)
            state = torch.cat([place + moved * (self._step / 2), facing, reached, trust], dim=1)
            states.append(state)
        return torch.stack(states).transpose(1, 2).reshape(len(states), CHANNELS, -1)

    def _slipped(
        self, row: int, velocity: Tensor, tilt: Tensor, belief: Tensor, change: Tensor
    ) -> Tensor:
        chassis, kinds, offsets, rims, largest = self._inputs[12:]
        coded = offsets[..., None] + (kinds.T @ belief if belief.shape[1] else kinds.T)
        ground, moving = contact(coded.unbind(1)), velocity.unbind(1)
        for turning in rims[row]:
            moving = substep(moving, turning, tilt.unbind(1), ground, chassis, torch.sqrt)
        return torch.stack(moving, dim=1) + residual(change, largest[:, None], coded[:, GRIP, None])

    def _stepped(self, place: Tensor, belief: Tensor) -> tuple[Tensor, Tensor]:
        grid, successor, trust = self._inputs[9:12]
        if not trust.numel():
            return belief, torch.zeros_like(place[:, :1])
        cell = ((place - grid[:2, None]) * grid[2]).nan_to_num(-1.0).floor()
        i, j = (cell[:, axis].clamp(0, size - 1) for axis, size in enumerate(trust.shape))
        inside = (i == cell[:, 0]) & (j == cell[:, 1])
        share = (trust[i.long(), j.long()] * inside)[:, None]
        moved = share * belief
        targets = successor[i.long(), j.long()].long().transpose(1, 2)
        return (belief - moved).scatter_add(1, targets, moved), share


def _turned(vectors: Tensor, heading: Tensor) -> Tensor:
    x, y, cos, sin = vectors[:, 0], vectors[:, 1], heading[:, 0], heading[:, 1]
    return torch.stack([cos * x - sin * y, sin * x + cos * y], dim=1)
