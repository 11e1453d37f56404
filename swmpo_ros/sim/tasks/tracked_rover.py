"""A tracked rover follows a row across strips of ground that bear different track speeds."""

from typing import Any

import numpy as np
from gymnasium.spaces import Box

from swmpo_ros.sim.tasks import TerrainEnv
from swmpo_ros.support.arrays import Floats

EPISODE_STEPS = 80
_STEP_S = 0.1
_LAG_S = 0.4
_GAUGE_M = 1.0
# For each mode: the command at which a track pulls best, and the speed that it then gives.
_BEST_COMMANDS = (1.0, 0.5, 0.2)
_TOP_SPEEDS = (1.5, 1.2, 0.9)
_STRIPS = 9
_STRIP_WIDTHS_M = (1.2, 2.2)
_LIMITS = np.array([13.0, 13.0, 25.0, 1.5], np.float32)

_STEERING_GAIN = 1.0
_COMMAND_NOISE = 0.1
# Always at the best command, the expert would never show what the others do.
_DETOUR_CHANCE = 0.15
_DETOUR_STEPS = 4


def reward(observations: Floats, _actions: Floats, following: Floats) -> Floats:
    """Return the metres gained along the row by (..., 4) transitions, less those strayed."""
    before, after = (each[..., 0] - np.abs(each[..., 1]) for each in (observations, following))
    return after - before


class TrackedRover(TerrainEnv):
    """Observations are (x, y, heading, speed), and actions the left and right track's commands."""

    MODES = ("firm", "mud", "sand")

    def __init__(self, terrain: int = 0) -> None:
        self.observation_space, self.action_space = Box(-_LIMITS, _LIMITS), Box(-1.0, 1.0, (2,))
        random = np.random.default_rng(terrain)
        self._edges = np.cumsum(random.uniform(*_STRIP_WIDTHS_M, _STRIPS - 1))
        self._strips = np.cumsum(random.integers(1, len(self.MODES), _STRIPS)) % len(self.MODES)
        self._state: Floats = np.zeros(4)
        self._steps = 0
        self._detour: list[Floats] = []

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start at rest, a little off the row."""
        super().reset(seed=seed, options=options)
        pose = self.np_random.uniform(-0.5, 0.5, 3)
        self._state, self._steps, self._detour = np.append(pose, 0.0), 0, []
        return self._state.astype(np.float32), {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Drive for 0.1 s. Past its best command a track digs in, and pulls less and less."""
        before, mode = self._state, self._mode()
        effort = self._clipped(action) / _BEST_COMMANDS[mode]
        left, right = _TOP_SPEEDS[mode] * effort * np.exp((1.0 - effort**2) / 2.0)
        heading, speed = before[2:]
        travel = speed * np.cos(heading), speed * np.sin(heading)
        rates = [*travel, (right - left) / _GAUGE_M, ((left + right) / 2.0 - speed) / _LAG_S]
        self._state, self._steps = before + _STEP_S * np.array(rates), self._steps + 1
        gain, over = float(reward(before, action, self._state)), self._steps >= EPISODE_STEPS
        return self._state.astype(np.float32), gain, False, over, {"mode": mode}

    def expert(self) -> Floats:
        """Drive at the best command and ease the inner track; now and then hold a random one."""
        if not self._detour and self.np_random.random() < _DETOUR_CHANCE:
            self._detour = [self.np_random.uniform(-1.0, 1.0, 2).astype(np.float32)] * _DETOUR_STEPS
        if self._detour:
            return self._detour.pop()
        turn = -_STEERING_GAIN * (np.arctan(self._state[1]) + self._state[2])
        efforts = 1.0 - np.clip([turn, -turn], 0.0, 1.0)
        noise = self.np_random.normal(0.0, _COMMAND_NOISE, 2)
        return self._clipped(_BEST_COMMANDS[self._mode()] * efforts + noise).astype(np.float32)

    def _mode(self) -> int:
        return int(self._strips[np.searchsorted(self._edges, self._state[0])])
