"""The recurrent SLDS of Linderman et al. (2017), fitted by variational Laplace EM.

    mode:         z[t] ~ softmax(odds[z[t-1]] + (x[t], u[t]) @ recurrence)
    state:        x[t+1] = x[t] + (x[t], u[t], 1) @ slopes[z[t]] + noise of covariance[z[t]]
    observation:  y[t] = (x[t], 1) @ loadings + noise of a diagonal covariance

The posterior is a Markov chain over modes times a Gaussian over states. A model without loadings
takes the observation as its state.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from benchmarks.modes.inference import chain_posterior, likeliest_path, solve_chain
from swmpo_ros.support.arrays import Bools, Floats, Ints

_RIDGE = 1.0
_RECURRENCE_STEPS = 8
_LEAST_NOISE = 1e-4
_FIRST_STATE_PRECISION = 0.01


@dataclass(frozen=True)
class Episodes:
    """Standardised episodes end to end. Each has one more observation than actions."""

    observations: Floats
    """(n + episodes, p)"""
    actions: Floats
    """(n, a)"""
    starts: Bools
    """(n,)"""

    @property
    def before(self) -> Ints:
        """(n,) the observation that each action follows."""
        return np.arange(len(self.starts)) + np.cumsum(self.starts) - 1


@dataclass(frozen=True)
class States:
    """The Gaussian posterior over the continuous states."""

    means: Floats
    """(n + episodes, d)"""
    spreads: Floats | None = None
    """(n, 2d, 2d) covariance of each step's state and change; None if the states are exact."""

    def rows(self, data: Episodes) -> Floats:
        """Return each step's (1, action, state, change)."""
        state, following = self.means[data.before], self.means[data.before + 1]
        return np.hstack([np.ones((len(state), 1)), data.actions, state, following - state])


@dataclass(frozen=True)
class RecurrentSlds:
    """The parameters."""

    residuals: Floats
    """(modes, 1 + a + 2d, d) turn `States.rows` into errors of unit covariance."""
    odds: Floats
    """(modes, modes) logits of each switch."""
    recurrence: Floats
    """(a + d, modes)"""
    loadings: Floats | None = None
    """(d + 1, p)"""
    noise: Floats | None = None
    """(p,) variances."""

    def modes(self, data: Episodes, states: States) -> tuple[Floats, Floats, float]:
        """Return the (n, modes) posterior, the expected counts of switches and the log evidence."""
        return chain_posterior(*self._potentials(data, states), data.starts)

    def decode(self, data: Episodes, states: States) -> Ints:
        """Return the (n,) likeliest modes of one episode."""
        return likeliest_path(*self._potentials(data, states))

    def project(self, data: Episodes) -> States:
        """Return a first guess at the states, from each observation alone."""
        if self.loadings is None:
            return States(data.observations)
        return States((data.observations - self.loadings[-1]) @ np.linalg.pinv(self.loadings[:-1]))

    def states(self, data: Episodes, shares: Floats, guess: States) -> States:
        """Return the posterior given (n, modes) shares: a Newton step from `guess`."""
        if self.loadings is None or self.noise is None:
            return guess
        size, rows = guess.means.shape[1], guess.rows(data)
        # From a step's two states to its state and change.
        change = np.kron([[1.0, 0.0], [-1.0, 1.0]], np.eye(size))
        slopes = change.T @ self.residuals[:, -2 * size :]
        pairs = np.tensordot(shares, slopes @ slopes.swapaxes(1, 2), 1)
        pulls = -np.einsum("nk,knd->nd", shares, rows @ self.residuals @ slopes.swapaxes(1, 2))
        weights, follows = self.recurrence[-size:], ~data.starts[:, None]
        chances = softmax(self.odds + self._tilts(rows)[:, None], axis=2)
        expected = np.einsum("nj,njk->nk", np.roll(shares, 1, axis=0), chances) * follows
        curvature = expected[:, :, None] * (np.eye(len(self.odds)) - expected[:, None])
        pairs[:, :size, :size] += weights @ curvature @ weights.T
        pulls[:, :size] += (shares * follows - expected) @ weights.T

        read = self.loadings[:-1] / self.noise
        errors = data.observations - guess.means @ self.loadings[:-1] - self.loadings[-1]
        own = read @ self.loadings[:-1].T + _FIRST_STATE_PRECISION * np.eye(size)
        alone = errors @ read.T - _FIRST_STATE_PRECISION * guess.means
        step, spreads = solve_chain(own, alone, pairs, pulls, data.before)
        return States(guess.means + step, change @ spreads @ change.T)

    def with_emissions(self, data: Episodes, states: States) -> "RecurrentSlds":
        """Fit the loadings and their noise."""
        if states.spreads is None:
            return self
        size, seen = states.means.shape[1], data.observations[data.before]
        rows = np.column_stack([states.means[data.before], np.ones(len(seen))])
        gram = rows.T @ rows + np.pad(states.spreads[:, :size, :size].sum(axis=0), (0, 1))
        loadings = np.linalg.solve(gram, rows.T @ seen)
        noise = np.mean(seen * (seen - rows @ loadings), axis=0) + _LEAST_NOISE
        return replace(self, loadings=loadings, noise=noise)

    def with_recurrence(
        self, data: Episodes, states: States, shares: Floats, switches: Floats
    ) -> "RecurrentSlds":
        """Improve the odds and the recurrence: a multinomial logistic regression."""
        follows, modes = np.flatnonzero(~data.starts), len(self.odds)
        inputs = states.rows(data)[follows, 1 : 1 + len(self.recurrence)]
        sources, wanted = shares[follows - 1], np.vstack([switches, inputs.T @ shares[follows]])

        def cost(flat: Floats) -> tuple[float, Floats]:
            table = flat.reshape(-1, modes)
            logits = inputs @ table[modes:]
            top = logits.max(axis=1, keepdims=True)
            odds, tilts = np.exp(table[:modes]), np.exp(logits - top)
            totals = tilts @ odds.T
            scaled = sources / totals
            made = np.vstack([odds * (scaled.T @ tilts), inputs.T @ (tilts * (scaled @ odds))])
            value = (sources * np.log(totals)).sum() + top.sum() - (wanted * table).sum()
            return value + _RIDGE * flat @ flat / 2.0, (made - wanted).ravel() + _RIDGE * flat

        first, limit = np.vstack([self.odds, self.recurrence]), {"maxiter": _RECURRENCE_STEPS}
        table = minimize(cost, first.ravel(), jac=True, method="L-BFGS-B", options=limit).x
        odds, recurrence = np.split(table.reshape(-1, modes), [modes])
        return replace(self, odds=odds, recurrence=recurrence)

    def _tilts(self, rows: Floats) -> Floats:
        return rows[:, 1 : 1 + len(self.recurrence)] @ self.recurrence

    def _potentials(self, data: Episodes, states: States) -> tuple[Floats, Floats, Floats]:
        rows, size = states.rows(data), states.means.shape[1]
        errors = rows @ self.residuals
        distance = np.einsum("knd,knd->nk", errors, errors)
        if states.spreads is not None:
            tail = self.residuals[:, -2 * size :]
            distance += np.tensordot(states.spreads, tail @ tail.swapaxes(1, 2), ((1, 2), (1, 2)))
        density = np.linalg.slogdet(self.residuals[:, -size:])[1]
        return density - distance / 2.0, self.odds, self._tilts(rows)


def fit_dynamics(data: Episodes, states: States, shares: Floats, floor: float) -> Floats:
    """Return `RecurrentSlds.residuals`. No noise is below `floor` of the usual change."""
    rows, size = states.rows(data), states.means.shape[1]
    usual, width = np.diag(rows[:, -size:].var(axis=0) + _LEAST_NOISE), rows.shape[1] - size
    residuals = []
    for share in shares.T:
        weighted = rows * np.sqrt(share)[:, None]
        moment = weighted.T @ weighted
        if states.spreads is not None:
            moment[-2 * size :, -2 * size :] += np.tensordot(share, states.spreads, 1)
        gram, cross = moment[:width, :width] + _RIDGE * np.eye(width), moment[:width, width:]
        slopes = np.linalg.solve(gram, cross)
        covariance = (moment[width:, width:] - cross.T @ slopes + usual) / (share.sum() + 1.0)
        whitening = np.linalg.inv(np.linalg.cholesky(covariance + floor**2 * usual))
        residuals.append(np.vstack([-slopes, np.eye(size)]) @ whitening.T)
    return np.array(residuals)
