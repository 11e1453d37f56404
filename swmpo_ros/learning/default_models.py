"""Each controller's model of each Gazebo robot: shipped, or trained on first use and cached."""

import hashlib
import os
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.model_folder import SHIPPED_MODEL, load_model, save_model
from swmpo_ros.learning.recipes import RECIPES
from swmpo_ros.learning.untrained.learner import Learner
from swmpo_ros.logs.aligner import Aligner
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.robot import Robot
from swmpo_ros.sim.exploration import explore
from swmpo_ros.sim.simulator import SimSettings
from swmpo_ros.sim.vehicles import VEHICLES
from swmpo_ros.sim.world import World
from swmpo_ros.sim.worlds import make_world
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.source_digest import cache_key
from swmpo_ros.support.storage import MANIFEST

UNTRAINED = "untrained"
CONTROLLERS = (*RECIPES, UNTRAINED, "kinematic")
TRAINING_SEEDS = (1000, 1001, 1002)
TRAINING_SECONDS = 600.0


def default_estimator(controller: str, robot: str, limits: Robot) -> Estimator:
    """Return what the controller drives on, for a simulated robot that keeps to these limits."""
    return (
        Learner(limits) if controller == UNTRAINED else Estimator(default_model(controller, robot))
    )


def default_model(controller: str, robot: str = "jackal") -> Model | None:
    """Return the controller's model, or None for the kinematic one."""
    if controller == "kinematic":
        return None
    if (controller, robot) == ("swmpo", "jackal"):
        return load_model(SHIPPED_MODEL)

    def trained() -> Model:
        from swmpo_ros.learning.pipeline import train

        recipe = replace(RECIPES[controller], robot=VEHICLES[robot].driven)
        return train([steps for _, steps, _ in training_drives(robot)], recipe, progress=True)

    return cached_model(f"{robot}-{controller}", trained)


def cached_model(name: str, make: Callable[[], Model]) -> Model:
    """Load a model from the user's cache, making it first if this code has not yet."""
    folder = cache_folder() / f"{name}-{cache_key(make)}"
    if not folder.exists():
        print(f"Training the {name} model once, into {folder}", file=sys.stderr)
        save_model(folder, make())
    return load_model(folder)


def cache_folder() -> Path:
    """Return the cache for results that change when the shipped model does."""
    release = hashlib.sha256((SHIPPED_MODEL / MANIFEST).read_bytes()).hexdigest()[:12]
    home = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return home / "swmpo_ros" / f"models-{release}"


@cache
def training_drives(robot: str) -> list[tuple[World, Steps, Floats]]:
    """Explore as for the shipped model."""
    return [explored(seed, TRAINING_SECONDS, robot) for seed in TRAINING_SEEDS]


def explored(seed: int, seconds: float, robot: str = "jackal") -> tuple[World, Steps, Floats]:
    """Explore a patchwork; return it, the steps, and the true position at each for scoring."""
    world, aligner = make_world("patchwork", seed), Aligner(DEFAULT_STEP_S)
    driven = explore(world, seconds, seed, SimSettings(robot=robot))
    frames = [(aligner.push(each.samples), each.true_pose) for each in driven]
    positions = np.array([pose[:2] for steps, pose in frames for _ in range(len(steps))])
    return world, Steps.concatenate([steps for steps, _ in frames]), positions
