"""Fits the recurrent SLDS in stages: principal components, a plain chain, then all of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA

from benchmarks.modes.hyperparameters import Baseline, sticky, stretches
from benchmarks.modes.recurrent import Episodes, RecurrentSlds, States, fit_dynamics
from swmpo_ros.modes.core.transitions import Scaling
from swmpo_ros.modes.world_model import Trajectory
from swmpo_ros.support.arrays import Floats, Ints

_FULL_ITERATIONS = 8
_DECODING_SWEEPS = 4
# A chain has converged once an iteration adds less log evidence than this for each row.
_TOLERANCE = 1e-3
_FIRST_NOISE = 1e-3


class RecurrentBaseline:
    """`fit` trains the plain chain, which is cheap enough to restart. `finish` adds the rest."""

    def __init__(
        self, baseline: Baseline, modes: int, trajectories: Sequence[Trajectory], seed: int
    ) -> None:
        self._baseline = baseline
        self._scalings = [
            Scaling.of(np.vstack([getattr(each, name) for each in trajectories]))
            for name in ("observations", "actions")
        ]
        data = self._episodes(trajectories)
        size = min(baseline.latent or data.observations.shape[1], data.observations.shape[1])
        recurrence = np.zeros((data.actions.shape[1] + size, modes))
        self.model = RecurrentSlds(np.empty(0), np.log(sticky(modes)), recurrence)
        if baseline.latent:
            components = PCA(size, svd_solver="covariance_eigh").fit(data.observations)
            rebuilt = components.inverse_transform(components.transform(data.observations))
            self.model = replace(
                self.model,
                loadings=np.vstack([components.components_, components.mean_]),
                noise=(data.observations - rebuilt).var(axis=0) + _FIRST_NOISE,
            )
        states, shares = self.model.project(data), np.zeros((len(data.starts), modes))
        if baseline.start == "kmeans":
            changes = states.rows(data)[:, -size:]
            clusters = KMeans(modes, n_init=1, random_state=seed)
            shares = np.eye(modes)[clusters.fit_predict(Scaling.of(changes)(changes))]
        else:
            shares[stretches(np.arange(len(shares)), modes, seed).T, np.arange(modes)] = 1.0
        self._refit(data, states, shares)

    def fit(self, trajectories: Sequence[Trajectory], iterations: int) -> float:
        """Run EM on fixed states, without recurrence; return the log evidence."""
        data, evidence = self._episodes(trajectories), -np.inf
        states = self.model.project(data)
        for _ in range(iterations):
            earlier, (shares, switches, evidence) = evidence, self._sticky().modes(data, states)
            self._refit(data, states, shares)
            rates = (switches + 1.0) / (switches + 1.0).sum(axis=1, keepdims=True)
            self.model = replace(self.model, odds=np.log(rates))
            if abs(evidence - earlier) < _TOLERANCE * len(shares):
                break
        return evidence

    def finish(self, trajectories: Sequence[Trajectory]) -> None:
        """Run variational EM on all parameters."""
        data = self._episodes(trajectories)
        states = self.model.project(data)
        for _ in range(_FULL_ITERATIONS):
            shares, switches, _ = self._sticky().modes(data, states)
            states = self.model.states(data, shares, states)
            self._refit(data, states, shares)
            self.model = self.model.with_emissions(data, states)
            self.model = self.model.with_recurrence(data, states, shares, switches)

    def label(self, trajectory: Trajectory) -> Ints:
        """Return the likeliest modes, given the whole trajectory."""
        data, model = self._episodes([trajectory]), self._sticky()
        states = model.project(data)
        for _ in range(_DECODING_SWEEPS):
            states = self.model.states(data, model.modes(data, states)[0], states)
        return model.decode(data, states)

    def _refit(self, data: Episodes, states: States, shares: Floats) -> None:
        residuals = fit_dynamics(data, states, shares, self._baseline.floor)
        self.model = replace(self.model, residuals=residuals)

    def _sticky(self) -> RecurrentSlds:
        staying = np.log1p(self._baseline.stickiness) * np.eye(len(self.model.odds))
        return replace(self.model, odds=self.model.odds + staying)

    def _episodes(self, trajectories: Sequence[Trajectory]) -> Episodes:
        columns = zip(*((each.observations, each.actions) for each in trajectories), strict=True)
        scaled = [
            scaling(np.vstack(parts)).astype(float)
            for scaling, parts in zip(self._scalings, columns, strict=True)
        ]
        starts = np.concatenate([np.arange(len(each)) == 0 for each in trajectories])
        return Episodes(scaled[0], scaled[1], starts)
