"""Refits a slip model as the robot drives, a millisecond or two at a time.

Each round is one Gauss-Newton step on the latest driving. What older driving taught is kept as a
quadratic, so cost and memory never grow, and ground that is left is not forgotten.
"""

from collections.abc import Generator
from dataclasses import replace

import numpy as np

from swmpo_ros.learning.untrained.unknowns import Unknowns
from swmpo_ros.logs.planar import velocity_of
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.modes.core.chain import smooth
from swmpo_ros.slip.fit.calibration import calibrated
from swmpo_ros.slip.fit.course import HORIZON, Course, tamed, usual_miss
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.support.arrays import Bools, Floats

_KEPT_STEPS = 300
# The wheels and the observer need this long to settle at the start of what is kept.
_LEAD_STEPS = 20
_FEWEST_WINDOWS = 5
_WINDOWS_PER_LESSON = 4.0
_SLOPES_AT_A_TIME = 5
_DIFFERENCE = 0.02
_DAMPINGS = (1.0, 10.0, 100.0)
_FEWEST_STEPS_ON_A_KIND = 5.0
# Old lessons lose a third of their weight over this many windows, since tyres and loads change.
_MEMORY_WINDOWS = 2000.0
_CALIBRATION_RATE = 0.3
# A base that moves by less than this share of what it is told is held or switched off.
_LEAST_OBEDIENCE = 0.1


class GradualFit:
    """Give it each step with `add`, and run `improve` whenever there is time."""

    def __init__(self, first: SlipModel) -> None:
        self.model = first
        self.windows = 0
        """How many forecasts it has been judged on."""
        self.reach = np.zeros(2)
        """The largest speed and turn commands among them."""
        self._unknowns = Unknowns(first)
        self._values, self._anchor = np.zeros((2, len(self._unknowns)))
        self._precision = np.eye(len(self._unknowns))
        self._kept: list[Steps] = []
        self._spent_rows = self._spent_windows = 0

    def add(self, steps: Steps) -> None:
        """Keep the next steps."""
        self._kept.append(steps)

    def improve(self) -> Generator[None, None, None]:
        """Do one round, pausing often. `model` changes at its very end."""
        steps = Steps.concatenate(self._kept)
        cut, spent = max(len(steps) - _KEPT_STEPS, 0), self._spent_rows
        self._kept = [steps[cut:]]
        self._spent_rows = max(spent - cut, _LEAD_STEPS) if cut else spent
        if len(steps) <= HORIZON:
            return
        yield
        course = Course([steps])
        judged = (course.starts >= spent) & _obeyed(course)
        if judged.sum() >= _FEWEST_WINDOWS:
            leaving = course.starts[judged] < cut + self._spent_rows
            yield from self._learn(course, judged, leaving)

    def _learn(self, course: Course, judged: Bools, leaving: Bools) -> Generator[None, None, None]:
        model = self.model
        yield
        observed = course.observe(model, None, adapts=False)
        weighed = model.weighing.weight * observed.likelihood
        belief = smooth(weighed, course.begins, model.weighing.hazard)[0]
        observed = observed._replace(belief=belief)
        typical = usual_miss(course.misses(model, observed, hindsight=True)[judged])

        def residuals(values: Floats) -> Floats:
            misses = course.misses(self._unknowns.put(values, model), observed, hindsight=True)
            return tamed(misses[judged], typical) / np.sqrt(_WINDOWS_PER_LESSON)

        yield
        here = residuals(self._values)
        slopes = np.zeros((len(here), len(self._unknowns)))
        # Wheel odometry shows no slip, and would teach that all ground is firm.
        met = (belief.sum(axis=0) > _FEWEST_STEPS_ON_A_KIND) & ("vy" in course.channels)
        at_stake = self._unknowns.at_stake(met)
        for count, index in enumerate(np.flatnonzero(at_stake), 1):
            nudged = self._values + _DIFFERENCE * (np.arange(len(at_stake)) == index)
            slopes[:, index] = (residuals(nudged) - here) / _DIFFERENCE
            if count % _SLOPES_AT_A_TIME == 0:
                yield
        if not np.isfinite(slopes).all():
            return
        start, curvature = self._values, self._precision + slopes.T @ slopes
        downhill = self._precision @ (self._anchor - start) - slopes.T @ here
        for damping in _DAMPINGS:
            tried = start + np.linalg.solve(curvature + damping * np.eye(len(start)), downhill)
            if self._cost(tried, residuals(tried)) < self._cost(start, here):
                self._values = tried
                break
        old = np.repeat(leaving, len(here) // len(leaving))
        self._retire(slopes[old], slopes[old] @ start - here[old], int(leaving.sum()))
        yield
        model = self._unknowns.put(self._values, model)
        errors = calibrated(course, model, belief).weighing.errors
        errors = model.weighing.errors + _CALIBRATION_RATE * (errors - model.weighing.errors)
        self.model = replace(model, weighing=replace(model.weighing, errors=errors))
        self.windows = self._spent_windows + int((~leaving).sum())
        asked = course.commands[course.starts[judged, None] + np.arange(HORIZON)]
        self.reach = np.maximum(self.reach, np.abs(asked).max(axis=(0, 1)))

    def _cost(self, values: Floats, residuals: Floats) -> float:
        away = values - self._anchor
        return float(residuals @ residuals + away @ self._precision @ away)

    def _retire(self, slopes: Floats, targets: Floats, windows: int) -> None:
        """Fold the linearised windows that are no longer kept into the quadratic."""
        first = np.eye(len(self._anchor))
        faded = first + np.exp(-windows / _MEMORY_WINDOWS) * (self._precision - first)
        self._precision = faded + slopes.T @ slopes
        self._anchor = np.linalg.solve(self._precision, faded @ self._anchor + slopes.T @ targets)
        self._spent_windows += windows


def compile_kernels(model: SlipModel) -> None:
    """Fit to a made-up drive, since the first call of a kernel can take seconds."""
    rows = np.arange(3 * HORIZON)
    steps = Steps.at_rest()[0 * rows]
    steps.time[:] = steps.pose[:, 0] = rows * DEFAULT_STEP_S
    steps.command[:, 0] = steps.twist[:, 0] = 1.0
    steps.linked[1:], steps.new_frame[1:] = True, False
    fit = GradualFit(model)
    fit.add(steps)
    list(fit.improve())


def _obeyed(course: Course) -> Bools:
    window = course.starts[:, None] + 1 + np.arange(HORIZON)
    moved, told = (
        np.abs(each).sum(axis=1)[window].sum(axis=1)
        for each in (velocity_of(course.steps), course.commands)
    )
    return moved > _LEAST_OBEDIENCE * told
