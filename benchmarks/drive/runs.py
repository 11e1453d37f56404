"""Single drives by our controllers, cached until the code or the models change."""

import json
from dataclasses import asdict
from functools import cache

from benchmarks.drive.jobs import DriveJob, Score, scored, task_of
from benchmarks.drive.reference import TrueMap, train_reference
from swmpo_ros.dynamics.estimator import Estimator
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.default_models import (
    cache_folder,
    cached_model,
    default_estimator,
    default_model,
)
from swmpo_ros.learning.episode import Task, run_episode
from swmpo_ros.support.files import staged
from swmpo_ros.support.source_digest import cache_key


@cache
def model_of(controller: str, robot: str) -> Model | None:
    """Return a controller's model; all of a robot's are trained on the same drives."""
    if controller == "reference":
        return cached_model(controller, train_reference)
    return default_model(controller, robot)


def score_of(drive: DriveJob) -> Score:
    """Drive, or recall the result."""
    path = cache_folder() / "drives" / f"{cache_key(score_of, repr(drive))}.json"
    if not path.exists():
        task = task_of(drive)
        score = scored(task, run_episode(task, _estimator(drive, task)))
        with staged(path) as draft:
            draft.write_text(json.dumps(asdict(score)))
    return Score(**json.loads(path.read_text()))


def _estimator(drive: DriveJob, task: Task) -> Estimator:
    if drive.controller == "reference" and (model := model_of(drive.controller, drive.robot)):
        return Estimator(model, TrueMap(task.world, model.identification.mode_symbols))
    return default_estimator(drive.controller, drive.robot, task.robot)
