"""Fits the physics, and the observer's noise, to the poses that followed each step."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import least_squares

from swmpo_ros.slip.fit.course import Course, tamed, usual_miss
from swmpo_ros.slip.model import SlipModel, Weighing
from swmpo_ros.slip.parameters import Chassis, Drive, Ground, NamedNumbers, Noise
from swmpo_ros.support.arrays import Floats

# Windows overlap and the odometry's errors last, so this many steps say as much as one would.
_STEPS_PER_LESSON = 12.0
# The model is never exact, so no amount of driving may bend its numbers out of all proportion.
_MOST_LESSONS = 300.0
_NOISE_STEPS = 8000
_DIFFERENCE = 0.01
_ENOUGH_GAIN = 1e-3
# A limit on speed is first tried where this share of the commands is below it.
_FIRST_LIMIT_QUANTILE = 0.85
# A limit must save this share of the cost; otherwise the logs have not shown one.
_LIMITS, _LIMITS_TRIED = ("top_speed", "top_rim_speed"), np.linspace(0.6, 0.98, 20)
_LIMIT_WORTH = 0.002


def first_fit(course: Course, delay: float) -> SlipModel:
    """Return a model with one kind of ground, for a base whose commands act about `delay` late."""
    drive = Drive(delay=max(delay, Drive.delay))
    speeds = _asked_speeds(course, drive)
    top, top_rim = np.quantile(speeds, _FIRST_LIMIT_QUANTILE, axis=0).tolist()
    drive = Drive.decoded(replace(drive, top_speed=top + 0.1, top_rim_speed=top_rim + 0.1).coded())
    model = SlipModel(drive, Chassis(), (Ground(),), Noise(), Weighing.generic(), course.channels)
    for _ in range(2):
        model = fit_physics(course, model, np.ones((len(course), 1)), 10)
    return model


def fit_physics(course: Course, model: SlipModel, belief: Floats, rounds: int) -> SlipModel:
    """Improve the drive, the chassis and the kinds, given each step's (n, kinds) share of them."""
    observed = course.observe(model, belief, adapts=False)

    def built(parts: Sequence[NamedNumbers]) -> SlipModel:
        drive, chassis, *kinds = parts
        return replace(model, drive=drive, chassis=chassis, kinds=tuple(kinds))  # type: ignore[arg-type]

    def misses(parts: Sequence[NamedNumbers]) -> Floats:
        return course.misses(built(parts), observed, hindsight=True)

    return built(_improved([model.drive, model.chassis, *model.kinds], misses, course, rounds))


def fit_grounds(course: Course, model: SlipModel, belief: Floats, rounds: int) -> SlipModel:
    """Do as `fit_physics`, but keep the body."""
    observed = course.observe(model, belief, adapts=False)

    def built(kinds: Sequence[NamedNumbers]) -> SlipModel:
        return replace(model, kinds=tuple(kinds))  # type: ignore[arg-type]

    def misses(kinds: Sequence[NamedNumbers]) -> Floats:
        return course.misses(built(kinds), observed, hindsight=True)

    return built(_improved(model.kinds, misses, course, rounds))


def with_shown_limits(course: Course, model: SlipModel, belief: Floats) -> SlipModel:
    """Search for the limits on speed, and lift those that the logs do not show.

    Least squares cannot: a limit above all commands has no slope.
    """
    observed = course.observe(model, belief, adapts=False)
    typical = usual_miss(course.misses(model, observed, hindsight=True))

    def cost(each: SlipModel) -> float:
        return float(np.square(tamed(course.misses(each, observed, True), typical)).sum())

    for name, fastest in zip(_LIMITS, _asked_speeds(course, model.drive).max(axis=0), strict=True):
        limits = [getattr(Drive, name), getattr(model.drive, name), *(fastest * _LIMITS_TRIED)]
        tried = [replace(model, drive=replace(model.drive, **{name: each})) for each in limits]
        costs = np.array([cost(each) for each in tried])
        costs[0] /= 1.0 + _LIMIT_WORTH
        model = tried[costs.argmin()]
    return replace(model, drive=Drive.decoded(model.drive.coded()))


def _asked_speeds(course: Course, drive: Drive) -> Floats:
    """Return (windows, 2): the speed that is asked of the base, and of its faster rim."""
    asked = np.abs(course.commands[course.starts])
    return np.column_stack([asked[:, 0], asked @ [1.0, drive.steering_arm]])


def fit_noise(course: Course, model: SlipModel, belief: Floats, rounds: int) -> SlipModel:
    """Tune the observer so that forecasts from its estimates miss least."""
    course, rows = course.sample(_NOISE_STEPS)
    belief = belief[rows]

    def misses(parts: Sequence[NamedNumbers]) -> Floats:
        tried = replace(model, noise=parts[0])  # type: ignore[arg-type]
        return course.misses(tried, course.observe(tried, belief, adapts=True), hindsight=True)

    return replace(model, noise=_improved([model.noise], misses, course, rounds)[0])  # type: ignore[arg-type]


def _improved(
    parts: Sequence[NamedNumbers],
    misses: Callable[[Sequence[NamedNumbers]], Floats],
    course: Course,
    rounds: int,
) -> list[NamedNumbers]:
    """Minimise the tamed misses, and each coded number's distance from its typical value."""
    classes = [type(part) for part in parts]
    centre = np.concatenate([kind().coded() for kind in classes])
    doubt = np.concatenate([kind.doubts() for kind in classes])
    least, most = (np.hstack([kind.coded_range() for kind in classes]) - centre) / doubt
    first = (np.concatenate([part.coded() for part in parts]) - centre) / doubt
    ends = np.cumsum([len(kind.doubts()) for kind in classes])[:-1]
    typical = usual_miss(misses(parts))
    trust = np.sqrt(min(len(course) / _STEPS_PER_LESSON, _MOST_LESSONS) / len(course.starts))

    def built(step: Floats) -> list[NamedNumbers]:
        coded = np.split(centre + doubt * (first + step), ends)
        return [kind.decoded(each) for kind, each in zip(classes, coded, strict=True)]

    def residuals(step: Floats) -> Floats:
        return np.concatenate([trust * tamed(misses(built(step)), typical), first + step])

    def slopes(step: Floats) -> Floats:
        inwards = np.where(first + step + _DIFFERENCE < most, _DIFFERENCE, -_DIFFERENCE)
        here = residuals(step)
        return (np.array([residuals(step + each) - here for each in np.diag(inwards)]).T) / inwards

    bounds = np.minimum(least - first, -1e-9), np.maximum(most - first, 1e-9)
    start = np.zeros(len(first))
    return built(
        least_squares(residuals, start, slopes, bounds, ftol=_ENOUGH_GAIN, max_nfev=rounds + 1).x
    )
