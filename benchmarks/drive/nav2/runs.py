"""Single drives by Nav2. Their cache does not depend on our controller or our models."""

import hashlib
import json
from dataclasses import asdict
from functools import cache
from pathlib import Path

from benchmarks.drive.jobs import DriveJob, Score, scored, task_of
from benchmarks.drive.nav2.process import installed_version
from swmpo_ros.learning.default_models import cache_folder
from swmpo_ros.learning.episode import Episode, Task, episode_of
from swmpo_ros.sim.simulator import Simulator
from swmpo_ros.support.files import staged
from swmpo_ros.support.source_digest import PACKAGE, source_digest

_SURROUNDINGS = ("sim/simulator.py", "sim/worlds.py", "logs/aligner.py", "safety/gate.py")
_HARNESS = ("../jobs.py", "../nav2_settings.py", "loop.py", "process.py", "server.py")


def nav2_score_of(drive: DriveJob, any_code: bool = False) -> Score:
    """Drive, or recall the result: with `any_code`, the newest, whatever code has changed since."""
    job = (installed_version(), drive.world, drive.robot, drive.odometry, drive.speed)
    name = _hash(repr((*job, drive.seed, drive.laps, drive.nav2)))
    folder = cache_folder().parent / "nav2-drives" / name
    path = folder / f"{_code_digest()}.json"
    if any_code:
        path = max(folder.glob("*.json"), key=lambda each: each.stat().st_mtime, default=path)
    if not path.exists():
        task = task_of(drive)
        score = scored(task, nav2_episode(task, drive))
        with staged(path) as draft:
            draft.write_text(json.dumps(asdict(score)))
    return Score(**json.loads(path.read_text()))


def nav2_episode(task: Task, drive: DriveJob) -> Episode:
    """Let Nav2 drive the task, with the job's settings."""
    from benchmarks.drive.nav2.loop import Nav2Loop
    from benchmarks.drive.nav2.server import nav2_server

    assert drive.nav2 is not None
    with (
        Simulator(task.world, task.sim, task.seed) as simulator,
        nav2_server(drive.nav2, task.robot) as server,
    ):
        return episode_of(task, Nav2Loop(simulator, server, task, drive.nav2.gated))


@cache
def _code_digest() -> str:
    digests = [source_digest(PACKAGE / file, deferred=True) for file in _SURROUNDINGS]
    harness = [(Path(__file__).parent / file).read_text(encoding="utf-8") for file in _HARNESS]
    return _hash("".join(digests + harness))


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
