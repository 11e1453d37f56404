"""Finds the partition into modes by splitting and dropping modes, judged by likelihood alone."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from swmpo_ros.modes.core.chain import FREE, anchored, smooth
from swmpo_ros.modes.fit.regression import Fit, Regression
from swmpo_ros.support.arrays import Bools, Floats, Ints

_SHORTEST_SPLIT = 60
_SEED_BLOCK = 30
# Iterations of EM: to rank a candidate, to settle one of the best few, and to cut a mode in two.
_RANKING, _SETTLING, _SPLITTING = 3, 10, 8
_SETTLED_CANDIDATES = 2


@dataclass(frozen=True)
class Partition:
    """A local optimum of the switching regression."""

    fits: tuple[Fit, ...]
    likelihood: Floats
    """(n, modes)"""
    shares: Floats
    """(n, modes) smoothed posterior."""
    evidence: float


def search_partitions(
    regressions: Sequence[Regression], starts: Bools, most: int, random: np.random.Generator
) -> dict[int, Partition]:
    """Return the best partition found for each number of modes, up to `most` if the rows allow.

    EM alone stalls with one terrain split and two merged. Growing past a number of modes and
    shrinking back to it gets out of that.
    """
    best = {1: improve(regressions, starts, np.ones((len(starts), 1)), _RANKING)}

    def consider(candidates: list[Floats]) -> None:
        trials = [improve(regressions, starts, shares, _RANKING) for shares in candidates]
        for trial in sorted(trials, key=lambda each: -each.evidence)[:_SETTLED_CANDIDATES]:
            settled = improve(regressions, starts, trial.shares, _SETTLING)
            modes = settled.shares.shape[1]
            if modes not in best or settled.evidence > best[modes].evidence:
                best[modes] = settled

    for modes in range(1, most):
        if modes in best:
            consider(_splits(regressions, starts, best[modes].shares, random))
    for modes in range(max(best), 2, -1):
        likelihood = best[modes].likelihood
        consider([smooth(np.delete(likelihood, mode, 1), starts)[0] for mode in range(modes)])
    return best


def extend_partition(
    regressions: Sequence[Regression],
    starts: Bools,
    anchors: Ints,
    known: int,
    most: int,
    random: np.random.Generator,
) -> dict[int, Partition]:
    """Do as `search_partitions` from `known` modes on. Only `FREE` rows can found a mode."""
    free = (anchors == FREE)[:, None]
    shares = np.where(free, 0.0, np.eye(known)[anchors])
    best = {known: improve(regressions, starts, shares, _SETTLING, anchors)}
    for modes in range(known, most):
        own, held = best[modes].shares * free, np.pad(best[modes].shares * ~free, ((0, 0), (0, 1)))
        candidates = _splits(regressions, starts, own, random)
        # New ground may also be all that a known mode has taken of the free rows.
        for mode in np.flatnonzero(own[:, :known].sum(axis=0) >= _SHORTEST_SPLIT):
            candidates.append(np.column_stack([own * (np.arange(modes) != mode), own[:, mode]]))
        if not candidates:
            break
        trials = [improve(regressions, starts, held + c, _RANKING, anchors) for c in candidates]
        chosen = max(trials, key=lambda each: each.evidence)
        best[modes + 1] = improve(regressions, starts, chosen.shares, _SETTLING, anchors)
    return best


def improve(
    regressions: Sequence[Regression],
    starts: Bools,
    shares: Floats,
    iterations: int,
    anchors: Ints | None = None,
) -> Partition:
    """Run EM from (n, modes) shares, with any rows `anchored`."""
    tail_weights: list[Floats | float] = [1.0] * len(regressions)
    for _ in range(iterations):
        fits = tuple(
            each.fit(shares, tails) for each, tails in zip(regressions, tail_weights, strict=True)
        )
        explained = [each.explain(fit) for each, fit in zip(regressions, fits, strict=True)]
        tail_weights = [tails for _, tails in explained]
        likelihood = np.sum([part for part, _ in explained], axis=0)
        shares, evidence = smooth(anchored(likelihood, anchors), starts)
    return Partition(fits, likelihood, shares, evidence)


def random_shares(count: int, modes: int, block: int, random: np.random.Generator) -> Floats:
    """Deal blocks of rows out evenly to the modes; returns (count, modes) one-hot shares."""
    blocks = np.arange(count) // block
    return np.eye(modes)[random.permutation(blocks[-1] + 1)[blocks] % modes]


def _splits(
    regressions: Sequence[Regression], starts: Bools, shares: Floats, random: np.random.Generator
) -> list[Floats]:
    """Return, for each mode with enough rows, the shares with that mode cut in two."""
    candidates = []
    for mode in range(shares.shape[1]):
        rows = np.flatnonzero(shares[:, mode] > 0.5)
        if len(rows) < _SHORTEST_SPLIT:
            continue
        parts = [each[rows] for each in regressions]
        trials = []
        for _ in range(2):
            sides = random_shares(len(rows), 2, _SEED_BLOCK, random)
            trials.append(improve(parts, starts[rows], sides, _SPLITTING))
        halves = max(trials, key=lambda each: each.evidence).shares
        split = np.column_stack([shares, np.zeros(len(shares))])
        split[rows, mode], split[rows, -1] = (shares[rows, mode, None] * halves).T
        candidates.append(split)
    return candidates
