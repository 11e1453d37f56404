"""Finds the kinds of ground in a robot's logs, as the grounds of its slip model.

All kinds share one body, and the physics explains speed and manoeuvre. A kind is kept only if
knowing it, as a robot would at the time, makes forecasts better.
"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import geometric_mean

import numpy as np

from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.core.chain import FREE, anchored, smooth
from swmpo_ros.slip.fit.calibration import calibrated, with_usual_bias
from swmpo_ros.slip.fit.course import Course, usual_miss
from swmpo_ros.slip.fit.forecasting import (
    first_fit,
    fit_noise,
    fit_physics,
    with_shown_limits,
)
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.parameters import GAIN, GAIN_SPLIT, GRIP, SOFTNESS, SOFTNESS_PER_SPEED, Ground
from swmpo_ros.support.arrays import Floats, Ints

MOST_CHOSEN_KINDS = 8
# Each pace is the weight of a step's evidence and the hazard, from steady to quick.
_PACES = ((0.1, 0.001), (0.2, 0.003), (0.35, 0.01), (0.6, 0.01))
_SEARCH_PACE = _PACES[1]
# A further kind, or a quicker pace, must save this share of the forecasts' cost.
_KIND_WORTH, _PACE_WORTH = 0.02, 0.01
_SHORTEST_KIND_STEPS = 50
_FAIR_SHARE = 0.1
_FITTED_STEPS, _ADDED_STEPS = 18_000, 9000
_MOST_REPEATS = 4
_ROUNDS_OF_LABELLING = 3
# A new kind starts as a known one with these changes to its coded numbers.
_VARIATIONS: tuple[dict[int, float], ...] = (
    {GRIP: -1.8, SOFTNESS: -1.5, SOFTNESS_PER_SPEED: -1.5},
    {GRIP: -0.8, SOFTNESS: -0.8, SOFTNESS_PER_SPEED: -0.8},
    {GRIP: -0.7},
    {GRIP: 0.8},
    {SOFTNESS: 1.5},
    {SOFTNESS: -1.5, SOFTNESS_PER_SPEED: -1.5},
    {SOFTNESS_PER_SPEED: 1.5},
    {GAIN: -0.2, GAIN_SPLIT: 0.2},
    {GAIN: -0.2, GAIN_SPLIT: -0.2},
)


def discover_kinds(course: Course, delay: float, count: int) -> SlipModel:
    """Return a model with `count` kinds, by falling grip; with zero, their number is chosen."""
    course = course.sample(_FITTED_STEPS)[0]
    first = calibrated(course, first_fit(course, delay), np.ones((len(course), 1)))
    to_beat = first, _paced(course, first, None)[1]
    return _by_falling_grip(_with_more_kinds(course, first, to_beat, count, None), 0)


def grow_kinds(
    known: SlipModel, earlier: Sequence[Steps], modes: Ints, added: Course, count: int
) -> SlipModel:
    """Refit a model to earlier logs, whose (n,) modes are known, and to added ones.

    Its kinds keep their places. New ones follow, to make `count` or as many as are worthwhile.
    """
    added = added.sample(_ADDED_STEPS)[0]
    # One body serves all kinds, and much new driving must not bend it away from the earlier.
    repeats = min(-(-len(added) // len(modes)), _MOST_REPEATS)
    earlier, modes = [*earlier] * repeats, np.tile(modes, repeats)
    course = Course([*earlier, replace(added.steps, new_frame=added.begins)])
    anchors = np.concatenate([modes, np.full(len(added), FREE)])
    known = replace(known, channels=course.channels)
    refitted = _paced(course, _relabelled(course, known, anchors)[0], anchors)
    # The search starts from kinds that have not yet been bent to explain new ground too.
    grown = _with_more_kinds(course, known, refitted, count, anchors)
    return _by_falling_grip(grown, len(known.kinds))


def _with_more_kinds(
    course: Course,
    model: SlipModel,
    to_beat: tuple[SlipModel, float],
    count: int,
    anchors: Ints | None,
) -> SlipModel:
    """Add kinds to `model` for as long as that pays, against a model and its cost."""
    (best, cost), known, failures = to_beat, len(model.kinds), 0
    while len(model.kinds) < (count or MOST_CHOSEN_KINDS) and failures < 2:
        model, belief = _relabelled(course, _with_another_kind(course, model, anchors), anchors)
        shortest = belief.sum(axis=0)[0 if anchors is None else known :].min()
        if shortest < _SHORTEST_KIND_STEPS and not count:
            break
        model, reached = _paced(course, model, anchors)
        failures += 1
        if count or reached < cost * (1.0 - _KIND_WORTH * failures):
            best, cost, failures = model, reached, 0
        elif reached > cost * (1.0 - _PACE_WORTH):
            break
    return _finished(course, best, _in_hindsight(course, best, anchors))


def _relabelled(course: Course, model: SlipModel, anchors: Ints | None) -> tuple[SlipModel, Floats]:
    for _ in range(_ROUNDS_OF_LABELLING):
        belief = _in_hindsight(course, model, anchors)
        model = calibrated(course, fit_physics(course, model, belief, 4), belief)
    return model, belief


def _by_falling_grip(model: SlipModel, first: int) -> SlipModel:
    ranked = sorted(model.kinds[first:], key=lambda kind: -kind.grip)
    return replace(model, kinds=(*model.kinds[:first], *ranked))


def fit_kinds(course: Course, delay: float, belief: Floats) -> SlipModel:
    """Return a model with a kind for each column of an (n, modes) belief found elsewhere."""
    course, rows = course.sample(_FITTED_STEPS)
    model, belief = first_fit(course, delay), belief[rows]
    model = replace(model, kinds=model.kinds * belief.shape[1])
    return _finished(course, fit_physics(course, model, belief, 10), belief)


def with_kinds_met(course: Course, model: SlipModel) -> tuple[SlipModel, Floats]:
    """Keep the kinds that explain a fair share of a course; also return their (n, kinds) belief."""
    model = _at_pace(model, _PACES[0])
    shares = _in_hindsight(course, model).mean(axis=0)
    met = np.flatnonzero(shares >= min(_FAIR_SHARE, shares.max()))
    model = replace(model, kinds=tuple(model.kinds[kind] for kind in met))
    return model, _in_hindsight(course, model)


def _finished(course: Course, model: SlipModel, belief: Floats) -> SlipModel:
    for _ in range(2):
        model = fit_physics(course, with_shown_limits(course, model, belief), belief, 6)
    model = with_shown_limits(course, model, belief)
    model = with_usual_bias(course, calibrated(course, model, belief), belief)
    model = fit_physics(course, fit_noise(course, model, belief, 4), belief, 6)
    return with_usual_bias(course, calibrated(course, model, belief), belief)


def _likelihood(course: Course, model: SlipModel, anchors: Ints | None) -> Floats:
    likelihood = course.observe(model, None, adapts=False).likelihood
    return anchored(model.weighing.weight * likelihood, anchors)


def _in_hindsight(course: Course, model: SlipModel, anchors: Ints | None = None) -> Floats:
    return smooth(_likelihood(course, model, anchors), course.begins, model.weighing.hazard)[0]


def _with_another_kind(course: Course, model: SlipModel, anchors: Ints | None) -> SlipModel:
    """Add the variation of a known kind that adds most to the evidence."""
    known, tried = len(model.kinds), []
    for kind in model.kinds:
        for changes in _VARIATIONS:
            coded = kind.coded()
            coded[list(changes)] += list(changes.values())
            tried.append(Ground.decoded(coded))
    if known == 1:
        model = _at_pace(model, _SEARCH_PACE)
    likelihood = _likelihood(course, replace(model, kinds=(*model.kinds, *tried)), anchors)
    choices = [[*range(known), known + index] for index in range(len(tried))]
    hazard = model.weighing.hazard
    best = max(choices, key=lambda kept: smooth(likelihood[:, kept], course.begins, hazard)[1])
    return replace(model, kinds=(*model.kinds, tried[best[-1] - known]))


def _at_pace(model: SlipModel, pace: tuple[float, float]) -> SlipModel:
    return replace(model, weighing=replace(model.weighing, weight=pace[0], hazard=pace[1]))


def _paced(course: Course, model: SlipModel, anchors: Ints | None) -> tuple[SlipModel, float]:
    """Choose how quickly the belief moves; also return the cost of the forecasts made with it."""
    best, least = model, np.inf
    # Earlier driving and added driving count alike, however much there is of each.
    free = np.ones(len(course.starts), bool) if anchors is None else anchors[course.starts] == FREE
    groups = [rows for rows in (free, ~free) if rows.any()]
    for pace in _PACES:
        tried = _at_pace(model, pace)
        observed = course.observe(tried, None, adapts=True)
        misses = course.misses(tried, observed, hindsight=False)
        cost = geometric_mean(usual_miss(misses[rows]) for rows in groups)
        if cost < (1.0 - _PACE_WORTH) * least:
            best, least = tried, cost
    return best, least
