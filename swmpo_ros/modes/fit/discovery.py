"""The default way to learn primitives without labels, and to choose how many there are.

A cheap regression cuts the rows into too many modes, so that no two kinds of dynamics share one.
Networks then take over. To them the surplus modes are duplicates, and are dropped one by one.
Views that are all linear are settled by consensus instead.
"""

from collections.abc import Sequence
from itertools import zip_longest

import numpy as np
import torch

from swmpo_ros.modes.core.chain import smooth
from swmpo_ros.modes.core.primitives import Primitives, log_likelihood
from swmpo_ros.modes.core.transitions import View
from swmpo_ros.modes.fit.consensus import agreed_shares
from swmpo_ros.modes.fit.networks import Effort, NetworkTrainer
from swmpo_ros.modes.fit.regression import Regression
from swmpo_ros.modes.fit.search import extend_partition, improve, search_partitions
from swmpo_ros.support.arrays import Bools, Floats, Ints

MOST_CHOSEN_MODES = 8
_SURPLUS_MODES = 3
_ROWS_PER_CHOSEN_MODE = 300
# The search reads at most this many rows, in stretches spread over the data.
_SEARCH_ROWS = 18_000
_STRETCH = 600
# More updates would learn a short log by heart.
_FIRST = Effort(0.15, 200, 1200, 0.012)
_AFTER_DROP = Effort(0.04, 60, 300, 0.005)
_LAST = Effort(0.15, 100, 6000, 0.008)
_STAGES = 6
_DROPS_TRIED = 3
# A further mode must add this share of what all modes explain, and this much evidence per row.
_WORTHWHILE_SHARE = 0.06
_WORTHWHILE_PER_ROW = 0.025
_WORTHWHILE_AT_LEAST = 40.0


def discover_primitives(
    views: Sequence[View], starts: Bools, modes: int = 0, seed: int = 0
) -> tuple[Primitives, ...]:
    """Learn primitives for each view; `starts` marks each episode's first row.

    With `modes` zero, their number is chosen. Too few rows give fewer modes than were asked for.
    """
    stretch = np.arange(len(starts)) // _STRETCH
    kept = np.linspace(0, stretch[-1], _SEARCH_ROWS // _STRETCH).round()
    rows = np.flatnonzero(np.isin(stretch, kept))
    breaks = starts[rows] | (np.diff(rows, prepend=-1) > 1)
    sample, random = [view[rows] for view in views], np.random.default_rng(seed)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        found = _candidates(sample, breaks, modes, random)
        count = min(modes, max(found)) if modes else _worthwhile(found, sample, breaks)
        primitives = found[count]
        if count > 1 and not any(view.neural for view in views):
            regressions = [Regression(view) for view in sample]
            agreed = improve(regressions, breaks, agreed_shares(sample, breaks, count, random), 2)
            return tuple(map(Regression.primitives, regressions, agreed.fits))
        return _settle(views, starts, _judge(primitives, views, starts)[0], _LAST, primitives)


def extend_primitives(
    views: Sequence[View], starts: Bools, anchors: Ints, known: int, modes: int, seed: int
) -> tuple[Primitives, ...]:
    """Do as `discover_primitives`, where the rows that are `anchored` keep their `known` modes."""
    regressions, random = [Regression(view) for view in views], np.random.default_rng(seed)
    found = extend_partition(
        regressions, starts, anchors, known, modes or MOST_CHOSEN_MODES, random
    )
    evidence = {count: each.evidence for count, each in found.items()}
    evidence[1] = improve(regressions, starts, np.ones((len(starts), 1)), _STAGES).evidence
    price = _price(evidence, views)
    best = found[max(found, key=lambda count: count if modes else evidence[count] - price * count)]
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        return tuple(
            NetworkTrainer(view, len(fit.slopes)).train(best.shares, _LAST.rates(len(starts)))
            if view.neural
            else regression.primitives(fit)
            for view, regression, fit in zip(views, regressions, best.fits, strict=True)
        )


def _candidates(
    views: Sequence[View], starts: Bools, modes: int, random: np.random.Generator
) -> dict[int, tuple[Primitives, ...]]:
    """Return primitives for each number of modes, from too many down to `modes` or one."""
    informative = int(np.any([view.valid for view in views], axis=0).sum())
    neural = any(view.neural for view in views)
    most = modes + _SURPLUS_MODES * (neural and modes > 1)
    most = most or min(MOST_CHOSEN_MODES, informative // _ROWS_PER_CHOSEN_MODE)
    regressions = [Regression(view) for view in views]
    partitions = search_partitions(regressions, starts, most, random)
    if not neural:
        return {
            count: tuple(map(Regression.primitives, regressions, partition.fits))
            for count, partition in partitions.items()
        }
    count = max(partitions)
    found = {count: _settle(views, starts, partitions[count].shares, _FIRST)}
    while count > max(modes, 1):
        options = [tuple(each.without(mode) for each in found[count]) for mode in range(count)]
        options.sort(key=lambda option: -_judge(option, views, starts)[1])
        # Losing a duplicate can look costly until its twin has learned its part.
        trials = [
            _settle(views, starts, _judge(option, views, starts)[0], _AFTER_DROP, option)
            for option in options[: _DROPS_TRIED if count > 2 else 1]
        ]
        count -= 1
        found[count] = max(trials, key=lambda trial: _judge(trial, views, starts)[1])
    return found


def _worthwhile(
    found: dict[int, tuple[Primitives, ...]], views: Sequence[View], starts: Bools
) -> int:
    """Return the number of modes that is best once each has been paid for."""
    evidence = {count: _judge(found[count], views, starts)[1] for count in found}
    price = _price(evidence, views)
    return max(evidence, key=lambda count: evidence[count] - price * count)


def _price(evidence: dict[int, float], views: Sequence[View]) -> float:
    return _WORTHWHILE_AT_LEAST + max(
        _WORTHWHILE_SHARE * (max(evidence.values()) - evidence[1]),
        _WORTHWHILE_PER_ROW * sum(view.weight * view.valid.sum() for view in views),
    )


def _judge(
    primitives: Sequence[Primitives], views: Sequence[View], starts: Bools
) -> tuple[Floats, float]:
    """Return the (n, modes) posterior and the log evidence."""
    return smooth(log_likelihood(primitives, views), starts)


def _settle(
    views: Sequence[View],
    starts: Bools,
    shares: Floats,
    effort: Effort,
    primitives: tuple[Primitives, ...] = (),
) -> tuple[Primitives, ...]:
    """Run EM from (n, modes) shares and any earlier primitives, as the learning rate falls."""
    rates = effort.rates(len(starts))
    learners = [
        NetworkTrainer(view, shares.shape[1], start) if view.neural else Regression(view)
        for view, start in zip_longest(views, primitives)
    ]
    for stage, stage_rates in enumerate(np.array_split(rates, _STAGES)):
        # While the rate is high, the networks are too noisy to reassign the rows.
        if stage >= _STAGES // 2:
            shares = _judge(primitives, views, starts)[0]
        primitives = tuple(
            learner.train(shares, stage_rates)
            if isinstance(learner, NetworkTrainer)
            else learner.primitives(improve([learner], starts, shares, 1).fits[0])
            for learner in learners
        )
    return primitives
