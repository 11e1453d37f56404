"""Modes that show in how redundant sensors disagree, such as neighbouring rays over a step.

A gait moves most columns far more than the ground does, so modes fitted to all of them follow the
gait. Columns that repeat each other move together with it, and only the ground sets them apart.
"""

from dataclasses import dataclass

import numpy as np

from swmpo_ros.modes.core.chain import smooth
from swmpo_ros.modes.core.primitives import Primitives
from swmpo_ros.modes.core.transitions import Scaling, View
from swmpo_ros.modes.fit.regression import Fit, Regression
from swmpo_ros.modes.fit.search import improve, search_partitions
from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.requirements import require

# Fewer cannot tell a slope from a step. More take in sensors that face other ground.
_COLUMNS = 4
# On average a column must be known e to this power times as well from the others as without them.
_LEAST_REDUNDANCY = 0.5
# In log volume. Modes that are about equally tight only cut up the level of the columns.
_LEAST_CONTRAST = 3.0
_RESOLUTION = 0.01
_WEIGHT = 0.25
_CHOOSING_ROWS, _CHOOSING_ITERATIONS = 1000, 12


@dataclass(frozen=True)
class Redundancy:
    """A few columns of the observation, and their joint distribution in each mode."""

    columns: Ints
    """(c,)"""
    distributions: Primitives
    """They have no inputs."""

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require(self.columns.shape == self.distributions.outputs.centre.shape, "columns do not fit")
        require(not len(self.distributions.inputs.centre), "the distributions take no inputs")

    @property
    def modes(self) -> int:
        """The number of modes."""
        return self.distributions.modes

    def likelihood(self, inputs: Floats) -> Floats:
        """Return (n, modes) log likelihoods, up to a constant."""
        return self.distributions.explain(_view(inputs[:, self.columns]))[0]

    def label(self, inputs: Floats, starts: Bools) -> Ints:
        """Return the (n,) likeliest modes in hindsight."""
        return smooth(self.likelihood(inputs), starts)[0].argmax(axis=1)


def find_redundancy(
    observations: Floats, starts: Bools, modes: int, seed: int = 0
) -> Redundancy | None:
    """Cut the most redundant columns into modes; None unless they agree far better in some."""
    if modes < 2 or observations.shape[1] < _COLUMNS:
        return None
    columns = _most_redundant(observations[:: len(observations) // _CHOOSING_ROWS + 1])
    if columns is None:
        return None
    regression = Regression(_view(observations[:, columns]))
    found = search_partitions([regression], starts, modes, np.random.default_rng(seed)).get(modes)
    if found is None or np.ptp(_tightness(found.fits[0])) < _LEAST_CONTRAST:
        return None
    return Redundancy(columns, regression.primitives(found.fits[0]))


def _most_redundant(observations: Floats) -> Ints | None:
    """Grow a set of columns from the best pair, by their total correlation on ordinary rows."""
    rows, everything = Scaling.of(observations)(observations), range(observations.shape[1])
    alone = np.array([_overall_tightness(rows[:, [column]]) for column in everything])

    def redundancy(columns: list[int]) -> float:
        return _overall_tightness(rows[:, columns]) - float(alone[columns].sum())

    likeness = np.abs(rows.T @ rows)
    np.fill_diagonal(likeness, -1.0)
    best = max(([column, int(likeness[column].argmax())] for column in everything), key=redundancy)
    while len(best) < _COLUMNS:
        best = max(([*best, column] for column in everything if column not in best), key=redundancy)
    return np.sort(best) if redundancy(best) > _LEAST_REDUNDANCY * _COLUMNS else None


def _overall_tightness(rows: Floats) -> float:
    """Return the tightness of one Student-t fit, which the odd rows hardly widen."""
    one_mode, starts = np.ones((len(rows), 1)), np.zeros(len(rows), bool)
    (fit,) = improve([Regression(_view(rows))], starts, one_mode, _CHOOSING_ITERATIONS).fits
    return float(_tightness(fit)[0])


def _tightness(fit: Fit) -> Floats:
    """Return minus the log volume of each mode."""
    return np.log(fit.whitening.diagonal(0, 1, 2)).sum(axis=1)


def _view(rows: Floats) -> View:
    return View(rows[:, :0], rows, _RESOLUTION * rows.std(axis=0), _WEIGHT, neural=False)
