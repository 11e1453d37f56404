"""Baselines that label modes: hmmlearn's Gaussian HMM, dynamax's SLDS and a recurrent SLDS.

All decode a whole trajectory with Viterbi. Restarts are chosen by likelihood.
"""

import copy
import functools
import logging
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from hmmlearn.hmm import GaussianHMM
from sklearn.cluster import KMeans

from benchmarks.modes.hyperparameters import Baseline, sticky, stretches
from benchmarks.modes.protocol import Labelling, Problem
from benchmarks.modes.recurrent_baseline import RecurrentBaseline
from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.gym.phases import place_columns
from swmpo_ros.modes.world_model import Trajectory, transitions
from swmpo_ros.support.arrays import Bools, Floats, Ints

_RESTARTS = 6
_ITERATIONS = 30
# A global model starts from the offline one, so it has less far to go.
_FURTHER_ITERATIONS = 8
# JAX compiles anew for each length, so dynamax is given blocks of one length.
_BLOCK = 320


def label_with(baseline: Baseline, problem: Problem) -> Labelling:
    """Fit a baseline for each terrain, and label that terrain's test trajectories."""
    kind: Any = {"hmm": _Hmm, "slds": _Slds, "rslds": RecurrentBaseline}[baseline.model]

    def best_start(trajectories: Sequence[Trajectory]) -> Any:
        seeds = range(_RESTARTS * problem.seed, _RESTARTS * (problem.seed + 1))
        starts = [kind(baseline, problem.modes, trajectories, seed) for seed in seeds]
        return max(starts, key=lambda each: each.fit(trajectories, _ITERATIONS))

    offline = best_start(problem.offline) if baseline.scope == "global" else None
    labelling = []
    for active, test in zip(problem.active, problem.test, strict=True):
        model = copy.deepcopy(offline) or best_start(active)
        known = [*problem.offline, *active] if offline else active
        if offline:
            model.fit(known, _FURTHER_ITERATIONS)
        if isinstance(model, RecurrentBaseline):
            model.finish(known)
        labelling.append([model.label(each) for each in test])
    return labelling


def _columns(trajectory: Trajectory, names: str) -> Floats:
    parts = {
        "observation": trajectory.observations[:-1],
        "action": trajectory.actions,
        "change": np.diff(trajectory.observations, axis=0),
    }
    return np.hstack([parts[name] for name in (parts if names == "all" else names.split("+"))])


def _reader(trajectories: Sequence[Trajectory], names: str) -> Callable[[Trajectory], Floats]:
    """Return a function that gives a trajectory's named columns, standardised."""
    kept: slice | Bools = slice(None)
    if names == "placeless":
        view, starts = transitions(trajectories)
        names, kept = "observation+action", ~place_columns(view.inputs, starts)
    scaling = Scaling.of(np.vstack([_columns(each, names) for each in trajectories]))
    return lambda trajectory: scaling(_columns(trajectory, names))[:, kept].astype(float)


class _Hmm:
    def __init__(
        self, baseline: Baseline, modes: int, trajectories: Sequence[Trajectory], seed: int
    ) -> None:
        # hmmlearn's monitor leaves the priors out, and so warns that the likelihood fell.
        logging.getLogger("hmmlearn").setLevel(logging.ERROR)
        self._baseline, self._read = baseline, _reader(trajectories, baseline.emissions)
        self._model = GaussianHMM(
            modes,
            baseline.covariance,
            random_state=seed,
            startprob_prior=1.1,
            means_weight=0.01,
            tol=0.1,
        )
        if baseline.start == "stretches":
            rows = np.vstack([self._read(each) for each in trajectories])
            parts = stretches(rows, modes, seed)
            spreads = np.array([np.cov(part.T) + 0.1 * np.eye(part.shape[1]) for part in parts])
            full = baseline.covariance == "full"
            self._model.means_ = parts.mean(axis=1)
            self._model.covars_ = spreads if full else np.diagonal(spreads, axis1=1, axis2=2)
            self._model.transmat_ = sticky(modes)
            self._model.init_params = "s"

    def fit(self, trajectories: Sequence[Trajectory], iterations: int) -> float:
        model, rows = self._model, np.vstack([self._read(each) for each in trajectories])
        share = len(rows) / model.n_components
        model.covars_prior = share * self._baseline.floor**2
        # These weights add one row to each mode, so that an empty one keeps a covariance.
        model.covars_weight = 2
        if model.covariance_type == "full":
            model.covars_weight = rows.shape[1] + 1
            model.covars_prior *= np.eye(rows.shape[1])
        model.transmat_prior = 1.1 + self._baseline.stickiness * share * np.eye(model.n_components)
        model.n_iter = iterations
        model.fit(rows, [len(each) for each in trajectories])
        model.init_params = ""
        return float(model.monitor_.history[-1])

    def label(self, trajectory: Trajectory) -> Ints:
        return self._model.predict(self._read(trajectory))


class _Slds:
    """The observation is the continuous state, since dynamax's latent SLDS cannot be fitted."""

    def __init__(
        self, baseline: Baseline, modes: int, trajectories: Sequence[Trajectory], seed: int
    ) -> None:
        self._baseline = baseline
        self._readers = [_reader(trajectories, each) for each in ("change", "observation+action")]
        blocks = self._blocks(trajectories)
        self._shape = (modes, blocks[1].shape[2], blocks[0].shape[2])
        changes, inputs = map(np.concatenate, blocks)
        library = switching_regression(*self._shape)
        if baseline.start == "kmeans":
            means = KMeans(modes, n_init=1, random_state=seed).fit(changes).cluster_centers_
            weights = np.zeros((modes, changes.shape[1], inputs.shape[1]))
            self._parameters = library.start(sticky(modes), weights, means)
        else:
            parts = (stretches(each, modes, seed) for each in (inputs, changes))
            self._parameters = library.start_from(sticky(modes), *parts)

    def fit(self, trajectories: Sequence[Trajectory], iterations: int) -> float:
        library, blocks = switching_regression(*self._shape), self._blocks(trajectories)
        for _ in range(iterations):
            self._parameters, evidence = library.improve(self._parameters, blocks, self._baseline)
        return evidence

    def label(self, trajectory: Trajectory) -> Ints:
        changes, inputs = map(np.concatenate, self._blocks([trajectory]))
        return switching_regression(*self._shape).decode(
            self._parameters, changes, inputs, len(trajectory)
        )

    def _blocks(self, trajectories: Sequence[Trajectory]) -> list[Floats]:
        """Return changes and inputs as (blocks, steps, columns); the last block wraps round."""
        count = -(-sum(map(len, trajectories)) // _BLOCK)
        joined = [np.vstack([read(each) for each in trajectories]) for read in self._readers]
        return [np.resize(each, (count, _BLOCK, each.shape[1])) for each in joined]


@functools.cache
def switching_regression(modes: int, inputs: int, outputs: int) -> Any:
    """Return dynamax's model, compiled once for each shape."""
    from benchmarks.modes.dynamax import SwitchingRegression  # JAX is slow to import.

    return SwitchingRegression(modes, inputs, outputs)
