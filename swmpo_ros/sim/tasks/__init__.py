"""Re-creations of the SWMPO paper's environments. Importing this package registers them."""

from abc import abstractmethod
from typing import ClassVar

import gymnasium
import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.modes.world_model import Trajectory
from swmpo_ros.support.arrays import Floats, Ints

TASKS = {
    "point_mass": "swmpo/PointMass-v0",
    "noisy_point_mass": "swmpo/NoisyPointMass-v0",
    "lidar_racing": "swmpo/LidarRacing-v0",
    "salamander": "swmpo/Salamander-v0",
    "salamander_waterline": "swmpo/SalamanderWaterline-v0",
    "bipedal": "swmpo/Bipedal-v0",
    "tracked_rover": "swmpo/TrackedRover-v0",
}


class TerrainEnv(gymnasium.Env[Floats, Floats]):
    """One terrain, fixed by the constructor's `terrain` seed; `reset`'s seed varies the episode.

    A task ends its own episodes. `step` gives the true mode of the transition that it made as
    `info["mode"]`, which is for scoring only.
    """

    MODES: ClassVar[tuple[str, ...]]
    """The true modes' names."""

    @abstractmethod
    def expert(self) -> Floats:
        """Return the data-gathering controller's next action. It may read the true state."""

    def _clipped(self, action: Floats) -> Floats:
        """Return the action within -1 to 1, or refuse one of the wrong size or with a NaN."""
        shape = self.action_space.shape
        if np.shape(action) != shape or not np.isfinite(action).all():
            raise InputError(f"an action is finite numbers of shape {shape}, not {action!r}")
        return np.clip(action, -1.0, 1.0)


def gather(
    task: str, terrain: int, episodes: int, seed: int = 0
) -> tuple[list[Trajectory], list[Ints]]:
    """Run a task's controller on one terrain; return the trajectories and their true modes."""
    trajectories, truths = [], []
    with _make(task, terrain) as environment:
        expert = environment.get_wrapper_attr("expert")
        for episode_seed in np.random.default_rng([terrain, seed]).integers(2**31, size=episodes):
            observations = [environment.reset(seed=int(episode_seed))[0]]
            actions, modes, over = [], [], False
            while not over:
                actions.append(expert())
                observation, _, terminated, truncated, info = environment.step(actions[-1])
                observations.append(observation)
                modes.append(info["mode"])
                over = terminated or truncated
            trajectories.append(Trajectory(np.array(observations), np.array(actions)))
            truths.append(np.array(modes))
    return trajectories, truths


def mode_names(task: str) -> tuple[str, ...]:
    """Return the names of a task's true modes."""
    with _make(task, 0) as environment:
        names: tuple[str, ...] = environment.get_wrapper_attr("MODES")
    return names


def _make(task: str, terrain: int) -> gymnasium.Env[Floats, Floats]:
    if task not in TASKS:
        raise InputError(f"task must be one of {', '.join(TASKS)}, not {task!r}")
    return gymnasium.make(TASKS[task], terrain=terrain)


for _name, _id in TASKS.items():
    gymnasium.register(_id, f"{__name__}.{_name}:{_name.title().replace('_', '')}")
