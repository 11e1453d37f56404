"""Policy optimisation in a state machine world model (SWMPO's Algorithm 3)."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import gymnasium
import numpy as np
from stable_baselines3.common.utils import set_random_seed
from tqdm import tqdm

from swmpo_ros.errors import InputError
from swmpo_ros.learning.policy_agent import Agent, MakeAlgorithm, small_sac
from swmpo_ros.learning.policy_run import (
    DEFAULTS,
    KIND,
    Experience,
    PolicySettings,
    RealEpisode,
    Run,
)
from swmpo_ros.learning.policy_world import MachineEnv, ModelEnv, Objective, check_sizes
from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.gym.refinement import refined
from swmpo_ros.modes.world_model import Trajectory, learn_primitives, transitions
from swmpo_ros.support import storage
from swmpo_ros.support.arrays import Floats

_UPDATES_PER_REFRESH = 100
# Rollouts of older policies than this many refreshes are dropped.
_KEPT_REFRESHES = 5


class PolicyOptimiser:
    """Learns a policy for one real environment. Make one with `start` or `resume`."""

    def __init__(
        self,
        environment: gymnasium.Env[Any, Any],
        objective: Objective,
        run: Run,
        algorithm: MakeAlgorithm = small_sac,
        folder: Path | None = None,
    ) -> None:
        self.run = run
        self._environment, self._objective, self._folder = environment, objective, folder
        check_sizes(environment, [each.trajectory for each in run.episodes])
        self.world = self._model_world() if run.episodes else None
        """The model of the real steps so far, as an environment."""
        self._shown = run.repertoire.modes if run.repertoire and run.settings.show_mode else 0
        set_random_seed(run.seed)
        width = len(run.scaling.centre) + self._shown
        self._agent = Agent(environment, self._features, width, algorithm)
        if run.agent:
            self._agent.restore(run.agent)

    @staticmethod
    def start(
        environment: gymnasium.Env[Any, Any],
        objective: Objective,
        offline: Sequence[Trajectory],
        modes: int,
        *,
        folder: Path | str | None = None,
        settings: PolicySettings = DEFAULTS,
        algorithm: MakeAlgorithm = small_sac,
        seed: int = 0,
        names: Sequence[str] = (),
    ) -> "PolicyOptimiser":
        """Learn primitives from trajectories of other terrains. Each round is saved in `folder`.

        `names`, of the observation's columns, are for printing the rules.
        """
        place = None if folder is None else Path(folder)
        if place and not storage.is_vacant(place):
            raise InputError(f"{place} is in use; choose another folder, or `resume` its run")
        check_sizes(environment, offline, names)
        repertoire = learn_primitives(offline, modes, settings.form, seed)
        if repertoire.mode_form.weighs_evidence and not repertoire.cue:
            primitives = refined(repertoire.primitives, *transitions(offline), seed)
            repertoire = replace(repertoire, primitives=primitives)
        scaling = Scaling.of(np.vstack([each.observations for each in offline]))
        run = Run(settings, seed, scaling, repertoire, (), {}, tuple(map(str, names)))
        return PolicyOptimiser(environment, objective, run, algorithm, place)

    @staticmethod
    def resume(
        environment: gymnasium.Env[Any, Any],
        objective: Objective,
        folder: Path | str,
        *,
        algorithm: MakeAlgorithm = small_sac,
    ) -> "PolicyOptimiser":
        """Load a saved run, to act or to learn on. Loading runs no code from the folder."""
        run = storage.load(Path(folder), KIND, Run)
        return PolicyOptimiser(environment, objective, run, algorithm, Path(folder))

    @property
    def real_steps(self) -> int:
        """Steps taken in the real environment so far."""
        return sum(len(episode.trajectory) for episode in self.run.episodes)

    def act(self, observations: Floats) -> Floats:
        """Return the policy's action for a (d,) observation, or (n, a) actions for (n, d)."""
        rows, size = np.array(observations, float, ndmin=2), len(self.run.scaling.centre)
        if rows.shape[1:] != (size,) or not np.isfinite(rows).all():
            raise InputError(f"an observation is {size} finite numbers, not {observations!r}")
        actions = self._agent.act(rows)
        return actions[0] if np.ndim(observations) == 1 else actions

    def learn(self, real_steps: int, progress: bool = True) -> None:
        """Begin a new episode, and run rounds until the run has taken `real_steps` in all."""
        # Seeding by position in the run makes a resumed run equal to one that was never saved.
        random = np.random.default_rng([self.run.seed, self.real_steps])
        set_random_seed(int(random.integers(2**31)))
        shown = {"unit": " real steps", "initial": self.real_steps, "disable": not progress}
        with tqdm(total=real_steps, **shown) as bar:
            for episodes in self._interact(real_steps - self.real_steps, random):
                self.run = replace(self.run, episodes=episodes)
                self.world = self._model_world()
                self._optimise(random)
                self.run = replace(self.run, agent=self._agent.arrays())
                if self._folder:
                    storage.save(self._folder, KIND, self.run)
                if len(episodes) > 1:
                    bar.set_postfix(last_return=episodes[-2].total_reward, refresh=False)
                bar.update(self.real_steps - bar.n)

    def _model_world(self) -> ModelEnv | None:
        if self.run.repertoire is None:
            return None
        trajectories = [episode.trajectory for episode in self.run.episodes]
        task = self._environment, self._objective
        horizon, names = self.run.settings.horizon, self.run.names or ()
        return MachineEnv(*task, self.run.repertoire, trajectories, horizon, names)

    def _features(self, observations: Floats) -> Floats:
        expected = np.zeros((len(observations), self._shown))
        if self._shown and isinstance(self.world, MachineEnv):
            expected = 2.0 * self.world.expected_modes(observations) - 1.0
        return np.hstack([self.run.scaling(observations), expected], dtype=np.float32)

    def _explore(self, observations: Floats) -> Floats:
        return self._agent.act(observations, explore=True)

    def _interact(
        self, steps: int, random: np.random.Generator
    ) -> Iterator[tuple[RealEpisode, ...]]:
        """Take real steps, yielding all episodes after each round's. An episode spans rounds."""
        finished, over = self.run.episodes, True
        for step in range(1, steps + 1):
            if over:
                first, _ = self._environment.reset(seed=int(random.integers(2**31)))
                observations, actions, total = [np.array(first, float)], [], 0.0
            actions.append(self._explore(observations[-1][None])[0])
            seen, reward, terminated, truncated, _ = self._environment.step(actions[-1].copy())
            if terminated and not self._objective.terminal:
                raise InputError(
                    "the environment ended an episode, which model rollouts cannot foresee; "
                    "give the Objective a `terminal` function"
                )
            observations.append(np.array(seen, float))
            total, over = total + float(reward), terminated or truncated
            due = step == steps or step % self.run.settings.round_steps == 0
            if over or due:
                trajectory = Trajectory(np.array(observations), np.array(actions))
                episodes = (*finished, RealEpisode(trajectory, total, bool(terminated)))
                finished = episodes if over else finished
            if due:
                yield episodes

    def _real_experience(self) -> Experience:
        parts = []
        for episode in self.run.episodes:
            seen, actions = episode.trajectory.observations, episode.trajectory.actions
            ended = episode.terminated & (np.arange(len(actions)) == len(actions) - 1)
            judged = self._objective.judge(seen[:-1], actions, seen[1:])
            parts.append(replace(judged, terminal=ended))
        return Experience.concatenate(parts)

    def _optimise(self, random: np.random.Generator) -> None:
        """Take a round's gradient steps, on real transitions mixed with fresh model rollouts."""
        settings, real = self.run.settings, self._real_experience()
        imagined: list[Experience] = []
        for done in range(0, settings.updates, _UPDATES_PER_REFRESH):
            experience = real
            if self.world is not None:
                fresh = self.world.rollouts(self._explore, settings.rollouts, random)
                imagined = [*imagined, fresh][-_KEPT_REFRESHES:]
                pool = Experience.concatenate(imagined)
                share = round(settings.real_share * len(pool))
                parts = [pool.sample(len(pool) - share, random), real.sample(share, random)]
                experience = Experience.concatenate(parts)
            self._agent.train(experience, min(_UPDATES_PER_REFRESH, settings.updates - done))
