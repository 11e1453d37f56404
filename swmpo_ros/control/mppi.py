"""Model predictive path integral optimisation of one command sequence."""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.control.sampling import Bounds, effective, feasible, noise_bank, untrimmed
from swmpo_ros.support.arrays import Floats

# Multiples of the last improvement that are tried again; zero keeps the plan as it is.
_MOMENTUM = np.array([0.0, 0.5, 1.0, 2.0], np.float32)
# The plan is also tried at these multiples of its speed, along the same path.
_PACES = np.array([0.75, 0.9, 1.1, 1.3], np.float32)
_SLOW_SQUARED = 0.25
# The mean of a swerve left and one right is a collision, so only samples that differ from the best
# by less than this share of the noise are blended with it.
_BLENDED_WITHIN = 0.35


@dataclass(frozen=True)
class Improvement:
    """The outcome of one round."""

    command: Floats
    """(2,) to send now."""
    weights: Floats
    """(samples,) summing to 1, or all zero if no sample had a finite cost."""


def path_integral_weights(costs: Floats, temperature: float) -> Floats:
    """Return softmax weights, with none for a non-finite cost.

    The temperature is the cost gap to the sample at that rank, so it has no units and suits both
    a flat landscape and one with collisions.
    """
    finite = np.isfinite(costs)
    weights = np.zeros(len(costs))
    if finite.any():
        gaps = costs[finite] - costs[finite].min()
        rank = min(int(np.ceil(temperature * len(costs))), len(gaps) - 1)
        scale = max(float(np.partition(gaps, rank)[rank]), 1e-9)
        weights[finite] = np.exp(-np.minimum(2.0 * gaps / scale, 50.0))
        weights /= weights.sum()
    return weights


class Mppi:
    """Keeps a plan and improves it once for each step that it is used."""

    def __init__(self, horizon: int, seed: int) -> None:
        self._random = np.random.default_rng(seed)
        self._bank = noise_bank(horizon, self._random)
        self.plan = np.zeros((horizon, 2), np.float32)
        self._change = np.zeros_like(self.plan)
        self._noise: Floats = np.ones(2, np.float32)

    def reset(self) -> None:
        """Drop the warm start."""
        self.plan[:] = self._change[:] = 0.0

    def sample(self, proposals: Floats, bounds: Bounds, noise: Floats, samples: int) -> Floats:
        """Return (horizon, 2, samples) feasible commands around the plan.

        Sample 0 is a full stop, then come the plan itself and the proposals.
        """
        plan, self._noise = self.plan[:, :, None], noise
        given = [
            np.zeros_like(plan),
            plan + self._change[:, :, None] * _MOMENTUM,
            self._repaced(),
            proposals,
        ]
        drawn = samples - sum(part.shape[2] for part in given)
        first = 2 * int(self._random.integers(self._bank.shape[2] // 2))
        chosen = self._bank[:, :, first : first + drawn]
        if chosen.shape[2] < drawn:
            chosen = self._bank.take(np.arange(first, first + drawn), axis=2, mode="wrap")
        changes = chosen * noise[:, None]
        # Half the samples keep the plan's curvature as they change speed.
        v, w = plan[:, 0], plan[:, 1]
        changes[:, 1, : drawn // 2] += changes[:, 0, : drawn // 2] * (
            v * w / (v * v + _SLOW_SQUARED)
        )
        return feasible(np.concatenate([*given, plan + changes], axis=2), bounds)

    def improve(
        self, commands: Floats, costs: Floats, bounds: Bounds, temperature: float
    ) -> Improvement:
        """Blend the cheapest of the sampled commands into the plan, and move on by one step."""
        weights = path_integral_weights(costs, temperature)
        best = commands[:, :, [int(np.argmax(weights))]]
        near = np.flatnonzero(weights > 1e-4)
        apart = np.abs((commands[:, :, near] - best) / self._noise[:, None]).mean(axis=(0, 1))
        blended = weights[near] * (apart < _BLENDED_WITHIN)
        shares = blended / max(blended.sum(), 1e-12)
        improved = (untrimmed(commands[:, :, near], bounds.trim) @ shares).astype(np.float32)
        command = effective(feasible(improved[:1, :, None], bounds), bounds)[0, :, 0]
        self._change[:-1] = improved[1:] - self.plan[1:]
        self.plan[:-1], self.plan[-1] = improved[1:], improved[-1]
        return Improvement(command, weights)

    def _repaced(self) -> Floats:
        steps = np.arange(len(self.plan))
        axes = [np.interp(steps[:, None] * _PACES, steps, axis) for axis in self.plan.T]
        return np.stack(axes, axis=1, dtype=np.float32) * _PACES
