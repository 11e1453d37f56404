"""The baselines' hyperparameters, the ways in which a fit starts, and the search for the best."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from swmpo_ros.support.arrays import Floats

_STRETCH = 30
_EMISSIONS = ("observation", "action", "placeless", "action+change", "all")
_VARIANTS: dict[str, list[dict[str, Any]]] = {
    "hmm": [{"emissions": e, "covariance": c} for e, c in product(_EMISSIONS, ("diag", "full"))],
    "slds": [{}],
    "rslds": [{"latent": size} for size in (0, 4, 8)],
}
# The values always tried, then those tried in turn while the best lies at the low or the high end.
_FLOORS = (0.03, 0.1, 0.3, 1.0), (0.01, 0.003, 0.001), (3.0, 10.0, 30.0)
_STICKINESSES = {
    # An HMM's rows are far from independent, so it can need absurd odds against a switch.
    "hmm": ((0.0, 10.0, 1e3, 1e10, 1e20, 1e40, 1e80), (), ()),
    "slds": ((0.0, 10.0, 1e3), (), (1e5, 1e8, 1e12)),
    "rslds": ((0.0, 10.0, 1e3), (), (1e5, 1e8, 1e12, 1e20, 1e40)),
}


@dataclass(frozen=True)
class Baseline:
    """A model and its hyperparameters."""

    model: str
    """"hmm", "slds" or "rslds"."""
    scope: str
    """"local" learns from the active terrain alone, "global" from the offline ones too."""
    start: str
    """First parameters come from "kmeans", as the libraries offer, or from random "stretches"."""
    floor: float
    """Least noise, as a share of each column's spread."""
    stickiness: float
    """Prior count of staying in a mode, for each row of data."""
    emissions: str = "change"
    """One of `_EMISSIONS`; "placeless" is observation and action, less columns like position."""
    covariance: str = "full"
    latent: int = 0
    """Size of the recurrent SLDS's continuous state; with zero, that is the observation."""

    @property
    def name(self) -> str:
        """Its name in figures."""
        return f"{self.model}_{self.scope}"


def tune(model: str, scope: str, cost: Callable[[Baseline], float]) -> Baseline:
    """Return the hyperparameters of least cost, searching one of them at a time."""
    firsts = product(("kmeans", "stretches"), _VARIANTS[model])
    cost = functools.cache(cost)
    best = min(
        (Baseline(model, scope, start, 0.1, 10.0, **each) for start, each in firsts), key=cost
    )
    ladders = {"floor": _FLOORS, "stickiness": _STICKINESSES[model]}
    for name, (usual, _, _) in ladders.items():
        best = min(best, *(_changed(best, name, each) for each in usual), key=cost)
    for name, (usual, lower, higher) in reversed(ladders.items()):
        for beyond in {usual[0]: lower, usual[-1]: higher}.get(getattr(best, name), ()):
            if cost(_changed(best, name, beyond)) >= cost(best):
                break
            best = _changed(best, name, beyond)
    return best


def _changed(baseline: Baseline, name: str, value: Any) -> Baseline:
    return replace(baseline, **{name: value})


def stretches(rows: NDArray[Any], modes: int, seed: int, length: int = _STRETCH) -> NDArray[Any]:
    """Return a random run of rows for each mode. Clusters of single rows split a gait's cycle."""
    firsts = np.random.default_rng(seed).integers(len(rows) - length, size=modes)
    return rows[firsts[:, None] + np.arange(length)]


def sticky(modes: int) -> Floats:
    """Return a first transition matrix."""
    return 0.95 * np.eye(modes) + 0.05 / modes
