"""The benchmark's parts. Each returns its figures and its table."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from benchmarks.drive.entrants import (
    CONDITIONS,
    LEARNED_BASELINES,
    NAV2,
    OURS,
    UNTRAINED,
    ablations,
    entrant,
)
from benchmarks.drive.figures import Figures, mean, ratio, summary, table
from benchmarks.drive.jobs import FIRM, DriveJob, Score
from benchmarks.drive.race import FIRST_TUNING_SEED, Race, Scores

PATCHWORK, FAULT = DriveJob(OURS, laps=2), DriveJob(OURS, world="fault")
_UNTRAINED_LAPS = 3
_CLUTTER_SEEDS_PER_SEED = 2.5
_CAUTION_WEIGHTS = (0.0, 0.5, 1.5, 6.0, 20.0)
# Caution trades time for error, so a tuned baseline may take this many times our own time.
_SLOWEST_TUNED = 1.1

_COUNTS = {"finished": "Finished", "collisions": "Collisions"}
_ONE_LAP = {"lap1_rms_m": "Error (m)", "lap1_s": "Lap (s)"} | _COUNTS
_AFTER_FAULT = {
    "after_rms_m": "Error after the fault (m)",
    "after_mps": "Speed after it (m/s)",
    "lap1_s": "Lap (s)",
} | _COUNTS


def _laps(count: int) -> dict[str, str]:
    columns = product(range(1, count + 1), ("rms_m", "s"))
    return {f"lap{lap}_{suffix}": f"Lap {lap} ({suffix[-1]})" for lap, suffix in columns} | _COUNTS


_TWO_LAPS = _laps(2)


class Result(NamedTuple):
    """Of a part."""

    figures: Figures
    lines: list[str]
    scores: Scores


def on_patchwork(controller: str) -> DriveJob:
    """Return the controller's drive in `patchwork`. Ours, trained or not, drives a lap more."""
    laps = _UNTRAINED_LAPS if controller in (OURS, UNTRAINED) else PATCHWORK.laps
    return entrant(controller, replace(PATCHWORK, laps=laps))


def patchwork(race: Race) -> Result:
    """Every controller, for laps of a new route over mixed ground."""
    entrants = {name: on_patchwork(name) for name in race.controllers}
    scores = race.drive(entrants)
    figures, lines, _ = _compared(scores, "", _laps(max(each.laps for each in entrants.values())))
    for lap in range(PATCHWORK.laps):
        figures |= _against_rivals(scores, "", lap)
        if OURS in scores:
            drift = [each.drift_errors[lap] for each in scores[OURS]]
            figures |= mean(f"lap{lap + 1}_odometry_drift_m", drift)
    if OURS in scores and UNTRAINED in scores:
        figures |= _ratios("untrained_last_lap_", scores[UNTRAINED], OURS, scores[OURS], -1)
    return Result(figures, lines, scores)


def graded(race: Race) -> Result:
    """Each robot, with late odometry, on ground whose friction varies smoothly."""
    tasks = {f"{robot}_": CONDITIONS[f"graded_{robot}"] for robot in race.robots}
    laps = {robot: _one_lap(race, task, f"graded_{robot}") for robot, task in tasks.items()}
    scores = {robot + name: each for robot in laps for name, each in laps[robot].scores.items()}
    result = _compared(scores, "graded_", _ONE_LAP, "Robot, controller")
    for each in laps.values():
        result.figures.update(each.figures)
    return result


def firm(race: Race) -> Result:
    """Asphalt alone, where care gains nothing."""
    return _one_lap(race, DriveJob(OURS, world=FIRM), "firm_")


def border(race: Race) -> Result:
    """Legs that run along the edge of ice."""
    return _one_lap(race, DriveJob(OURS, world="border"), "border_")


def doorways(race: Race) -> Result:
    """Gaps that are little wider than the robot."""
    return _one_lap(race, DriveJob(OURS, world="doorways"), "doorways_")


def wheel(race: Race) -> Result:
    """Mixed ground, with odometry that cannot see slip."""
    return _one_lap(race, DriveJob(OURS, odometry="wheel"), "wheel_")


def fault(race: Race) -> Result:
    """One side's motor weakens during the lap."""
    scores = race.drive(race.entrants(FAULT))
    result = _compared(scores, "fault_", _AFTER_FAULT)
    errors = {name: [each.error_after_fault for each in scores[name]] for name in scores}
    for name in [name for name in errors if name != OURS and OURS in errors]:
        result.figures.update(ratio(f"fault_error_vs_{name}", errors[OURS], errors[name]))
    return result


def ablation(race: Race) -> Result:
    """What modes, foresight, caution, adaptation and the slowdown each add, on mixed ground."""
    return _compared(race.drive(ablations(PATCHWORK)), "ablation_", _TWO_LAPS, "Parts")


def fault_ablation(race: Race) -> Result:
    """What each part adds after the fault."""
    return _compared(race.drive(ablations(FAULT)), "fault_ablation_", _AFTER_FAULT, "Parts")


def clutter(race: Race) -> Result:
    """Our controller among obstacles. Collisions are rare, so it takes more seeds."""
    first, count = race.seeds.start, int(_CLUTTER_SEEDS_PER_SEED * len(race.seeds))
    longer = replace(race, seeds=range(first, first + count))
    scores = longer.drive({OURS: DriveJob(OURS, world="clutter")})
    return _compared(scores, "clutter_", {"lap1_s": "Lap (s)"} | _COUNTS)


def tune(race: Race) -> Result:
    """Each baseline's best caution weight, on seeds that are never reported."""
    race = replace(race, seeds=range(FIRST_TUNING_SEED, FIRST_TUNING_SEED + len(race.seeds)))
    tried = {
        name: {
            f"{name}_{weight:g}": entrant(name, PATCHWORK).changed(caution_weight=weight)
            for weight in _CAUTION_WEIGHTS
        }
        for name in LEARNED_BASELINES
        if name in race.controllers
    }
    entrants = {OURS: PATCHWORK} | {key: each[key] for each in tried.values() for key in each}
    scores = race.drive(entrants)
    figures, lines, _ = _compared(scores, "tune_", _TWO_LAPS, "Controller, caution weight")
    allowed_s = _SLOWEST_TUNED * float(np.nanmean([each.seconds for each in scores[OURS]]))
    for name, options in tried.items():
        best = min(options, key=lambda key: _rank(scores[key], allowed_s))
        figures[f"tuned_caution_weight_{name}"] = options[best].control.caution_weight
    return Result(figures, lines, scores)


def _rank(scores: Sequence[Score], allowed_s: float) -> tuple[int, float, float]:
    """Finishing comes first, then keeping to the time, then the error."""
    late = max(float(np.nanmean([each.seconds for each in scores])) - allowed_s, 0.0)
    error = float(np.nanmean([each.errors for each in scores]))
    return sum(not each.finished for each in scores), late, error


def _one_lap(race: Race, task: DriveJob, prefix: str) -> Result:
    result = _compared(race.drive(race.entrants(task)), prefix, _ONE_LAP)
    result.figures.update(_against_rivals(result.scores, prefix, 0))
    return result


def _against_rivals(scores: Scores, prefix: str, lap: int) -> Figures:
    """Return the ratios of ours to every other's, and of the untrained one's to Nav2's."""
    figures: Figures = {}
    for name in [name for name in scores if name != OURS and OURS in scores]:
        figures |= _ratios(f"{prefix}lap{lap + 1}_", scores[OURS], name, scores[name], lap)
    if UNTRAINED in scores and NAV2 in scores:
        start = f"{prefix}{UNTRAINED}_lap{lap + 1}_"
        figures |= _ratios(start, scores[UNTRAINED], NAV2, scores[NAV2], lap)
    return figures


def _ratios(
    prefix: str, ours: Sequence[Score], rival: str, theirs: Sequence[Score], lap: int
) -> Figures:
    figures: Figures = {}
    for kind, field in (("error", "errors"), ("time", "seconds")):
        pair = ([getattr(each, field)[lap] for each in side] for side in (ours, theirs))
        figures |= ratio(f"{prefix}{kind}_vs_{rival}", *pair)
    return figures


def _compared(
    scores: Scores, prefix: str, columns: dict[str, str], heading: str = "Controller"
) -> Result:
    figures: Figures = {}
    for name, each in scores.items():
        figures |= summary(prefix + name, each)
    rows = {prefix + name: f"`{name}`" for name in scores}
    return Result(figures, table(figures, heading, rows, columns), scores)


TABLES: dict[str, Callable[[Race], Result]] = {
    part.__name__: part
    for part in (
        *(patchwork, graded, firm, fault, border, doorways, wheel, clutter),
        *(ablation, fault_ablation, tune),
    )
}
