"""A unicycle that does as it is told, and one with gains, a delay and a lag fitted to the poses."""

from collections.abc import Callable, Sequence

from benchmarks.real.scores import commands_after
from swmpo_ros.judging.unicycle import FittedUnicycle, travelled
from swmpo_ros.logs.steps import Steps
from swmpo_ros.slip.fit.course import Course
from swmpo_ros.support.arrays import Floats, Ints

Forecaster = Callable[[Steps, Ints], Floats]
"""Gives the (n, 3) motion over the horizon from each of a log's rows."""


def plain_unicycle(steps: Steps, rows: Ints) -> Floats:
    """Forecast that each command is obeyed at once."""
    return travelled(commands_after(steps, rows))[:, -1]


def fitted_unicycle(logs: Sequence[Steps]) -> Forecaster:
    """Fit to the same windows as our own model is."""
    course = Course(logs)
    unicycle = FittedUnicycle.fit(course.steps, course.starts)
    return lambda steps, rows: unicycle.forecast(steps, rows)[:, -1]
