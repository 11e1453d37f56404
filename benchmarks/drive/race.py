"""Entrants driven over the same seeds."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from tqdm import tqdm

from benchmarks.drive.entrants import NAV2, UNTRAINED, Entrants, entrant
from benchmarks.drive.jobs import DriveJob, Score
from benchmarks.drive.nav2.runs import nav2_score_of
from benchmarks.drive.runs import model_of, score_of
from swmpo_ros.sim.vehicles import VEHICLES
from swmpo_ros.support.workers import spread

FIRST_TUNING_SEED = 100

Scores = dict[str, list[Score]]


@dataclass(frozen=True)
class Race:
    """Who takes part, on which seeds, and where the drives are computed."""

    controllers: Sequence[str]
    seeds: range
    robots: Sequence[str] = tuple(VEHICLES)
    reuse_nav2: bool = False
    workers: int = 1
    ray: str | None = None

    def entrants(self, task: DriveJob) -> Entrants:
        """Set each controller on the task, but the reference, which knows only `patchwork`."""
        return {name: entrant(name, task) for name in self.controllers if name != "reference"}

    def drive(self, entrants: Entrants) -> Scores:
        """Return each entrant's score on each seed."""
        for each in entrants.values():
            if each.controller not in (NAV2, UNTRAINED):
                model_of(each.controller, each.robot)  # Trained once here, not in every worker.
        drives = [replace(each, seed=seed) for each in entrants.values() for seed in self.seeds]
        done = spread(partial(_score, self.reuse_nav2), drives, self.workers, self.ray)
        scores, count = list(tqdm(done, "drives", len(drives), mininterval=10)), len(self.seeds)
        return {name: scores[at * count : (at + 1) * count] for at, name in enumerate(entrants)}


def _score(reuse_nav2: bool, drive: DriveJob) -> Score:
    return nav2_score_of(drive, reuse_nav2) if drive.controller == NAV2 else score_of(drive)
