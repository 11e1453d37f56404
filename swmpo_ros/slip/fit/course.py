"""Logs laid end to end, and how well a slip model forecasts the poses along them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import minimum_filter1d, uniform_filter1d

from swmpo_ros.logs.planar import command_of, observed_motion, tilt_of, velocity_of
from swmpo_ros.logs.steps import DEFAULT_STEP_S, Steps
from swmpo_ros.slip.model import SlipModel
from swmpo_ros.slip.observer import readings_of
from swmpo_ros.slip.observing import observe
from swmpo_ros.slip.parameters import GROUND_NUMBERS
from swmpo_ros.slip.readings import READINGS, used
from swmpo_ros.slip.records import Constants, Given, Memory, Observed
from swmpo_ros.slip.tyres import advance
from swmpo_ros.slip.wheels import SUBSTEPS, rims_along
from swmpo_ros.support.arrays import Floats, Ints
from swmpo_ros.support.kernels import kernel

HORIZON = 20
# A forecast is judged after these steps. Early misses are small, so they weigh more.
JUDGED = np.array([4, 9, 19])
_EARLINESS = np.array([[1.5], [1.0], [1.0]])
# A radian counts as this many metres.
MISS_WEIGHTS = np.array([1.0, 1.0, 0.8])
_SETTLED_STEPS = 5
_LEAST_COMMAND = 0.05
_MOST_FORECASTS, LEAST_STRIDE = 2000, 2
_FEWEST_FORECASTS = 30
_STRETCH = 600
_SMALLEST_MISS = 0.005


class Course:
    """What is fitted to. Windows start where the robot is driven and the odometry is unbroken."""

    def __init__(self, logs: Sequence[Steps]) -> None:
        self.steps = steps = Steps.concatenate(logs)
        self.begins = steps.new_frame.copy()
        self.begins[np.cumsum([0, *map(len, logs)])[:-1]] = True
        # Wheel odometry's sideways speed is no reading.
        offered = {*steps.channels()} - ({"vy"} if not velocity_of(steps)[:, 1].any() else set())
        self.channels = tuple(name for name in READINGS if name in offered)
        self.commands, self.tilt = command_of(steps), tilt_of(steps)
        self._readings = readings_of(steps, np.full(6, np.nan), used(self.channels))
        sound = steps.linked & ~self.begins & np.isfinite(steps.command).all(axis=1)
        span = _SETTLED_STEPS + HORIZON
        whole = minimum_filter1d(
            sound, span, mode="constant", origin=_SETTLED_STEPS - 1 - span // 2
        )
        asked = uniform_filter1d(np.abs(self.commands).sum(axis=1), HORIZON, origin=-HORIZON // 2)
        rows = np.flatnonzero((whole & (asked > _LEAST_COMMAND))[:-HORIZON])
        rows = rows[:: max(LEAST_STRIDE, -(-len(rows) // _MOST_FORECASTS))]
        outcomes = observed_motion(steps, rows, HORIZON)[:, JUDGED]
        known = np.isfinite(outcomes).all(axis=(1, 2))
        self.starts: Ints = rows[known]
        self._outcomes = outcomes[known]

    def __len__(self) -> int:
        return len(self.steps)

    @property
    def suffices(self) -> bool:
        """There is enough unbroken driving to fit to."""
        return len(self.starts) >= _FEWEST_FORECASTS

    def sample(self, most: int) -> tuple["Course", Ints]:
        """Return stretches of the driving, of at most this many steps in all, and their rows."""
        if len(self) <= most:
            return self, np.arange(len(self))
        driven = np.unique(self.starts // _STRETCH)
        chosen = np.unique(driven[np.linspace(0, len(driven) - 1, most // _STRETCH).astype(int)])
        stretches = [np.arange(k * _STRETCH, min((k + 1) * _STRETCH, len(self))) for k in chosen]
        marked = replace(self.steps, new_frame=self.begins)
        return Course([marked[rows] for rows in stretches]), np.concatenate(stretches)

    def observe(self, model: SlipModel, belief: Floats | None, adapts: bool) -> Observed:
        """Run the observer along all logs, given the (n, kinds) belief or keeping its own."""
        given = Given(
            self._readings,
            self.rims(model),
            self.tilt,
            self.steps.linked,
            self.begins,
            np.empty((len(self), 0)) if belief is None else np.ascontiguousarray(belief, float),
            np.zeros(len(self), bool),
        )
        observed = Observed.empty(len(self), len(model.kinds))
        observe(Constants.of(model, adapts), Memory.empty(len(model.kinds)), given, observed)
        return observed

    def rims(self, model: SlipModel) -> Floats:
        """Return (n, SUBSTEPS, 2) rim speeds."""
        return np.ascontiguousarray(rims_along(model.arrays[0], self.commands))

    def misses(self, model: SlipModel, observed: Observed, hindsight: bool) -> Floats:
        """Return (windows, 3, 3) weighted errors of dx, dy and dyaw at the JUDGED steps.

        In `hindsight` a forecast knows the kinds ahead of it; otherwise the present one lasts.
        """
        _, chassis, kinds = model.arrays
        at, blend = self.starts, (observed.belief @ kinds).astype(np.float32)
        first = (observed.velocity[at], observed.offsets[at], self.tilt[at])
        velocity, offsets, tilt = (np.ascontiguousarray(each.T, np.float32) for each in first)
        rims = self.rims(model)
        said = _forecast(chassis, rims, blend, at, int(hindsight), velocity, offsets, tilt)
        return (said - self._outcomes) * _EARLINESS * MISS_WEIGHTS


def usual_miss(misses: Floats) -> float:
    """Return the geometric mean of the misses' sizes, in which firm ground counts as ice does."""
    return float(np.exp(np.log(np.linalg.norm(misses, axis=2) + _SMALLEST_MISS).mean()))


def tamed(misses: Floats, typical: float) -> Floats:
    """Return residuals whose squares grow as the misses' do at first, and then ever more slowly.

    Odometry has its own faults, and a few of them must not decide a fit.
    """
    squares = np.einsum("wha,wha->wh", misses, misses)[..., None] / typical**2 + 1e-12
    return (misses / typical * np.sqrt(_softened(squares) / squares)).ravel()


def _softened(squares: Floats) -> Floats:
    return 4.0 * ((1.0 + squares) ** 0.25 - 1.0)


@kernel
def _forecast(
    chassis: Floats,
    rims: Floats,
    blend: Floats,
    starts: Ints,
    ahead: int,
    velocity: Floats,
    offsets: Floats,
    tilt: Floats,
) -> Floats:
    count, half = len(starts), np.float32(DEFAULT_STEP_S / 2.0)
    ground = np.empty((GROUND_NUMBERS, count), np.float32)
    turning = np.empty((SUBSTEPS, 2, count), np.float32)
    place, heading = np.zeros(count, np.complex64), np.ones(count, np.complex64)
    yaw, said = np.zeros(count, np.float32), np.empty((count, len(JUDGED), 3))
    for step in range(HORIZON):
        for n in range(count):
            row = starts[n] + 1 + step
            for part in range(SUBSTEPS):
                turning[part, 0, n], turning[part, 1, n] = rims[row, part, 0], rims[row, part, 1]
            if ahead or not step:
                for number in range(GROUND_NUMBERS):
                    ground[number, n] = blend[row - 1 + ahead, number] + offsets[number, n]
        before = velocity.copy()
        advance(chassis, ground, turning, tilt, velocity)
        for n in range(count):
            turn = (before[2, n] + velocity[2, n]) * half
            square = turn * turn
            turned = complex(1 - square / 2 + square * square / 24, turn * (1 - square / 6))
            moving = complex(before[0, n], before[1, n])
            moving += complex(velocity[0, n], velocity[1, n]) * turned
            place[n] += moving * heading[n] * half
            heading[n] *= turned
            yaw[n] += turn
            pull = complex(tilt[0, n], tilt[1, n]) * turned.conjugate()
            tilt[0, n], tilt[1, n] = pull.real, pull.imag
        for index in range(len(JUDGED)):
            if JUDGED[index] == step:
                for n in range(count):
                    found = said[n, index]
                    found[0], found[1], found[2] = place[n].real, place[n].imag, yaw[n]
    return said
