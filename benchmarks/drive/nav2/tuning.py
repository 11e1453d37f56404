"""Tunes Nav2 from its present settings, by simultaneous perturbation (Spall, 1992).

Each layout is new, and is driven twice, with opposite changes to all the settings. They then move
towards the better drive's. Luck can still lead them astray, so the result must beat the present
settings on further layouts.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from benchmarks.drive.jobs import DriveJob, Score, scored, task_of
from benchmarks.drive.nav2.runs import nav2_episode
from benchmarks.drive.nav2_settings import Nav2Settings
from swmpo_ros.sim.scoring import cross_track
from swmpo_ros.sim.world import GRAVEL, Tile, World
from swmpo_ros.support.arrays import Floats

# Slower is always more exact, so a hundredth of the time is worth this many of the error.
_TIME_EXPONENT = 3.0
_COLLISION_LOSS, _UNFINISHED_LOSS = 1.0, 1e3
# Of each setting's range, on a logarithmic scale.
_PERTURBATION = 0.035
# A difference in loss this large, or larger, moves the settings this share of the way.
_CLEAR_DIFFERENCE, _LARGEST_MOVE = 0.4, 0.5
_CHECKED_SHARE = 0.25
_NEAR_ROUTE_M, _SUNK_M = 1.2, 0.0005

_RANGES = {name: each.within for name, each in Nav2Settings.declarations() if each.within}


def tune(drive: DriveJob, first_seed: int, count: int) -> tuple[Nav2Settings, int]:
    """Search on `count` layouts; return the better of the old and new settings, and the trials."""
    assert drive.nav2 is not None
    rivals = drive.nav2, _searched(drive, range(first_seed, first_seed + count))
    seeds = range(first_seed + count, first_seed + count + math.ceil(count * _CHECKED_SHARE))
    old, new = np.sum([_losses(drive, seed, rivals) for seed in seeds], axis=0)
    return rivals[int(new < old)], len(rivals) * (count + len(seeds))


def _searched(drive: DriveJob, seeds: range) -> Nav2Settings:
    start = drive.nav2
    assert start is not None
    speeds = _RANGES["vx_max"][0], task_of(drive).robot.max_speed
    least, most = np.log(list((_RANGES | {"vx_max": speeds}).values())).T
    logarithms = np.log([getattr(start, name) for name in _RANGES])
    for seed in seeds:
        signs = np.random.default_rng(seed).choice([-1.0, 1.0], len(logarithms))
        change = _PERTURBATION * (most - least) * signs
        tried = [_with_values(start, np.exp(logarithms + side * change)) for side in (1, -1)]
        forward, backward = _losses(drive, seed, tried)
        lead = np.clip((backward - forward) / _CLEAR_DIFFERENCE, -1.0, 1.0)
        logarithms = np.clip(logarithms + _LARGEST_MOVE * lead * change, least, most)
    return _with_values(start, np.exp(logarithms))


def _losses(drive: DriveJob, seed: int, rivals: Sequence[Nav2Settings]) -> list[float]:
    scores = [trial(replace(drive, seed=seed, nav2=each)) for each in rivals]
    laps = (f"{each.errors[0]:.3f} m in {each.seconds[0]:.1f} s ({each.reason})" for each in scores)
    print(f"{drive.robot}, {drive.world} {seed}: {'; '.join(laps)}", flush=True)
    return [loss(each) for each in scores]


def loss(score: Score) -> float:
    """Return what tuning lowers. A lap that is given up is worse than any that is not."""
    if not score.finished:
        return _UNFINISHED_LOSS
    lap = math.log(score.errors[0]) + _TIME_EXPONENT * math.log(score.seconds[0])
    return lap + _COLLISION_LOSS * score.collisions


def trial(drive: DriveJob) -> Score:
    """Drive once, with no cache."""
    task = task_of(drive)
    if drive.world == "graded":
        task = replace(task, world=_plain_far_from_route(task.world, task.robot.outline.width))
    return scored(task, nav2_episode(task, drive))


def _with_values(settings: Nav2Settings, values: Floats) -> Nav2Settings:
    chosen = {}
    for (name, bounds), value in zip(_RANGES.items(), values, strict=True):
        bounded = float(f"{np.clip(value, *bounds):.3g}")
        chosen[name] = round(bounded) if isinstance(getattr(settings, name), int) else bounded
    return settings.overridden(chosen)


def _plain_far_from_route(world: World, width: float) -> World:
    """Gazebo's time goes with the number of tiles, and a good trial touches few of them."""
    gaps = cross_track(world.route, np.array([[tile.x, tile.y] for tile in world.tiles]))
    reach = _NEAR_ROUTE_M + width / 2
    near = [tile for tile, gap in zip(world.tiles, gaps, strict=True) if gap < reach]
    west, south, east, north = world.fence
    rest = Tile(
        GRAVEL, (west + east) / 2, (south + north) / 2, east - west, north - south, -_SUNK_M
    )
    return replace(world, tiles=(*near, rest))
