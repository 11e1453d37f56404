"""Point Mass: thrust towards a goal over random water and land. On land, thrust is inverted."""

from typing import Any

import numpy as np
from gymnasium import spaces

from swmpo_ros.sim.tasks import TerrainEnv
from swmpo_ros.support.arrays import Floats, Ints

EPISODE_STEPS = 150
GOAL = np.array([12.0, 0.0])
_STEP_S = 0.1
_THRUST = 1.2  # m/s^2
_DRAG = 1.0  # 1/s, so the top speed along an axis is 1.2 m/s.
_START_HALF_WIDTH = 1.0
_REACH = _START_HALF_WIDTH + EPISODE_STEPS * _STEP_S * _THRUST / _DRAG

_WAVES = 6
_WAVELENGTHS = (5.0, 9.0)
_LEAST_CROSSINGS = 3
_SHORTEST_STRETCH = 1.0

_PLANS = 64
_PLAN_STEPS = 10
# Always heading for the goal, the expert would never show how the mass moves in other directions.
_DETOUR_CHANCE = 0.03
_DETOUR_STEPS = 8


def reward(observations: Floats, _actions: Floats, following: Floats) -> Floats:
    """Return the metres gained towards the goal by (..., 4) transitions."""
    before, after = (
        np.linalg.norm(each[..., :2] - GOAL, axis=-1) for each in (observations, following)
    )
    return before - after


class PointMass(TerrainEnv):
    """Observations are (x, y, vx, vy), and actions a thrust along x and y, each within -1 to 1."""

    MODES = ("water", "land")

    def __init__(self, terrain: int = 0) -> None:
        limits = np.array([_REACH, _REACH, _THRUST / _DRAG, _THRUST / _DRAG], np.float32)
        self.observation_space = spaces.Box(-limits, limits)
        self.action_space = spaces.Box(-1.0, 1.0, (2,))
        self._state: Floats = np.zeros(4)
        self._steps = 0
        self._detour: list[Floats] = []
        random = np.random.default_rng(terrain)
        while True:
            heading, self._phases = random.uniform(0.0, 2.0 * np.pi, (2, _WAVES))
            numbers = 2.0 * np.pi / random.uniform(*_WAVELENGTHS, _WAVES)
            self._waves = numbers * np.array([np.cos(heading), np.sin(heading)])
            if self._is_varied():
                break

    def mode_at(self, positions: Floats) -> Ints:
        """Return the index in `MODES` at (..., 2) positions. Land is where the waves add up."""
        return (np.cos(positions @ self._waves + self._phases).sum(axis=-1) > 0.0).astype(np.int64)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Floats, dict[str, Any]]:
        """Start at rest, near the origin."""
        super().reset(seed=seed, options=options)
        position = self.np_random.uniform(-_START_HALF_WIDTH, _START_HALF_WIDTH, 2)
        self._state, self._steps, self._detour = np.append(position, [0.0, 0.0]), 0, []
        return self._observe(), {}

    def step(self, action: Floats) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        """Thrust for 0.1 s."""
        before = self._state
        self._state = self._disturbed(self._advance(before, self._clipped(action)))
        self._steps += 1
        gain = float(reward(before, action, self._state))
        info = {"mode": int(self.mode_at(before[:2]))}
        return self._observe(), gain, False, self._steps >= EPISODE_STEPS, info

    def expert(self) -> Floats:
        """Plan by random shooting on the true dynamics, and now and then hold a random thrust."""
        thrusts = self.np_random.uniform(-1.0, 1.0, (_PLANS, 2)).astype(np.float32)
        if not self._detour and self.np_random.random() < _DETOUR_CHANCE:
            self._detour = [thrusts[0]] * _DETOUR_STEPS
        if self._detour:
            return self._detour.pop()
        states, costs = np.tile(self._state, (_PLANS, 1)), np.zeros(_PLANS)
        here, beyond = self.mode_at(self._state[:2]), self._beyond_a_shore(thrusts)
        for _ in range(_PLAN_STEPS):
            crossed = self.mode_at(states[:, :2]) != here
            states = self._advance(states, np.where(crossed[:, None], beyond, thrusts))
            costs += np.linalg.norm(states[:, :2] - GOAL, axis=1)
        return thrusts[costs.argmin()]

    def _advance(self, states: Floats, thrusts: Floats) -> Floats:
        position, velocity = states[..., :2], states[..., 2:]
        modes = self.mode_at(position)[..., None]
        velocity = velocity + _STEP_S * self._acceleration(modes, velocity, thrusts)
        return np.concatenate([position + _STEP_S * velocity, velocity], axis=-1)

    def _acceleration(self, modes: Ints, velocity: Floats, thrusts: Floats) -> Floats:
        return _THRUST * (1.0 - 2.0 * modes) * thrusts - _DRAG * velocity

    def _beyond_a_shore(self, thrusts: Floats) -> Floats:
        """Return the thrusts with which the expert's plans go on, so as to keep their push."""
        return -thrusts

    def _disturbed(self, state: Floats) -> Floats:
        return state

    def _observe(self) -> Floats:
        return self._state.astype(np.float32)

    def _is_varied(self) -> bool:
        """Say whether the straight way to the goal crosses several shores, well apart."""
        line = np.linspace(np.zeros(2), GOAL, 121)
        shores = line[np.flatnonzero(np.diff(self.mode_at(line))), 0]
        stretches = np.diff(shores, prepend=0.0, append=GOAL[0])
        return len(shores) >= _LEAST_CROSSINGS and bool(stretches.min() >= _SHORTEST_STRETCH)
