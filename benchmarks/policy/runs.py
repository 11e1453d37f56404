"""One learning curve for each task, method and seed, cached on disk."""

import json
from dataclasses import dataclass
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np
from gymnasium.vector import SyncVectorEnv

from benchmarks.policy.experiments import EXPERIMENTS, Experiment
from benchmarks.policy.monolith import Monolith, MonolithOptimiser
from swmpo_ros.learning.policy import PolicyOptimiser
from swmpo_ros.learning.policy_agent import small_sac
from swmpo_ros.learning.policy_run import Run
from swmpo_ros.learning.policy_world import Objective
from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.world_model import Trajectory
from swmpo_ros.sim.tasks import gather
from swmpo_ros.support.files import staged
from swmpo_ros.support.source_digest import cache_key

_OFFLINE_TERRAINS = 8
_OFFLINE_EPISODES = 3
# Far above any seed, so that no offline terrain is ever the one that is learned on.
_FIRST_OFFLINE_TERRAIN = 10_000
_TEST_EPISODES = 10


@dataclass(frozen=True)
class Job:
    """One run. The seed picks the terrain, the offline terrains and all random draws."""

    task: str
    method: str
    seed: int

    def cached_at(self, cache: Path) -> Path:
        """Return the file for this job's curve. Its name changes with the code that makes it."""
        return cache / f"{self.task}-{self.method}-{self.seed}-{cache_key(learning_curve)}.json"


def learning_curve(job: Job) -> list[float]:
    """Return the test return before learning, and after each real episode."""
    experiment, learner = EXPERIMENTS[job.task], _learner(job)
    curve = []
    for episodes in range(experiment.episodes + 1):
        learner.learn(episodes * experiment.episode_steps, progress=False)
        curve.append(_test_return(learner, experiment, job.seed))
    return curve


def store(curve: list[float], path: Path) -> None:
    """Write a finished curve."""
    with staged(path) as draft:
        draft.write_text(json.dumps(curve))


def _learner(job: Job) -> PolicyOptimiser:
    experiment, seed = EXPERIMENTS[job.task], job.seed
    method, environment = experiment.methods[job.method], experiment.environment(seed)
    task = environment, Objective(experiment.reward)
    algorithm, settings = partial(small_sac, **method.sac), method.settings
    if method.units is None:
        offline = [each for terrain in _offline(job.task, seed) for each in terrain]
        return PolicyOptimiser.start(
            *task,
            offline,
            len(environment.MODES),
            settings=settings,
            algorithm=algorithm,
            seed=seed,
        )
    scaling = Scaling(np.array(experiment.centre), np.array(method.units))
    run = Run(settings, seed, scaling, None, (), {})
    if method.ensemble is None:
        return PolicyOptimiser(*task, run, algorithm)
    learner = MonolithOptimiser(*task, run, algorithm)
    learner.model = Monolith(scaling, _offline(job.task, seed), method.ensemble)
    return learner


@lru_cache(1)
def _offline(task: str, seed: int) -> list[list[Trajectory]]:
    first = _FIRST_OFFLINE_TERRAIN + _OFFLINE_TERRAINS * seed
    return [gather(task, first + each, _OFFLINE_EPISODES)[0] for each in range(_OFFLINE_TERRAINS)]


def _test_return(learner: PolicyOptimiser, experiment: Experiment, terrain: int) -> float:
    """Return the mean return without exploration. Nothing is learned from these steps."""
    environments = SyncVectorEnv([partial(experiment.environment, terrain)] * _TEST_EPISODES)
    observations: Any = environments.reset(seed=0)[0]
    total = 0.0
    for _ in range(experiment.episode_steps):
        observations, rewards, *_ = environments.step(learner.act(observations))
        total += float(np.mean(rewards))
    return total
