"""The recurrent SLDS's two chains: one of modes, and a Gaussian one of states.

Modes have (n, modes) log `likelihood`s. The logit of a switch from j to k at step t is
`odds[j, k] + tilts[t, k]`, and an episode's first mode is uniform.
"""

import numpy as np
from scipy.special import log_softmax, softmax

from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.kernels import kernel

# Keeps a product of unlikely factors from rounding to zero.
_TINY = 1e-100


def chain_posterior(
    likelihood: Floats, odds: Floats, tilts: Floats, starts: Bools
) -> tuple[Floats, Floats, float]:
    """Return the (n, modes) posterior, the expected counts of switches and the log evidence."""
    best = likelihood.max(axis=1, keepdims=True)
    odds, tilts = (softmax(each, axis=1) + _TINY for each in (odds, tilts))
    shares, switches, evidence = _forward_backward(np.exp(likelihood - best), odds, tilts, starts)
    return shares, switches, evidence + best.sum()


def likeliest_path(likelihood: Floats, odds: Floats, tilts: Floats) -> Ints:
    """Return the (n,) modes of one episode, by Viterbi."""
    switches = log_softmax(odds + tilts[:, None], axis=2) + likelihood[:, None]
    scores, sources = likelihood[0], []
    for each in switches[1:]:
        options = scores[:, None] + each
        scores = options.max(axis=0)
        sources.append(options.argmax(axis=0))
    path = [scores.argmax()]
    for source in reversed(sources):
        path.append(source[path[-1]])
    return np.array(path[::-1])


@kernel
def _forward_backward(
    evidence: Floats, odds: Floats, tilts: Floats, starts: Bools
) -> tuple[Floats, Floats, float]:
    count, modes = evidence.shape
    belief, joint, total = np.empty((count, modes)), np.empty((count, modes, modes)), 0.0
    for row in range(count):
        belief[row] = 0.0
        for source in range(modes):
            scale = 0.0
            for target in range(modes):
                scale += odds[source, target] * tilts[row, target]
            for target in range(modes):
                chance = 1.0 / modes**2
                if not starts[row]:
                    chance = odds[source, target] * tilts[row, target] / scale
                    chance = chance * belief[row - 1, source] + _TINY
                joint[row, source, target] = chance
                belief[row, target] += chance
        for target in range(modes):
            for source in range(modes):
                joint[row, source, target] /= belief[row, target]
            belief[row, target] *= evidence[row, target]
        scale = belief[row].sum()
        for target in range(modes):
            belief[row, target] /= scale
        total += np.log(scale)
    switches = np.zeros((modes, modes))
    for row in range(count - 1, 0, -1):
        for source in range(0 if starts[row] else modes):
            belief[row - 1, source] = 0.0
            for target in range(modes):
                both = joint[row, source, target] * belief[row, target]
                switches[source, target] += both
                belief[row - 1, source] += both
    return belief, switches, total


@kernel
def solve_chain(
    own: Floats, alone: Floats, pairs: Floats, pulls: Floats, before: Ints
) -> tuple[Floats, Floats]:
    """Return a Gaussian chain's (m, d) means, and the (n, 2d, 2d) covariances of its pairs.

    Each state has the (d, d) precision `own` and its row of the information `alone`. The states
    `before[t]` and `before[t] + 1` share the precision `pairs[t]` and the information `pulls[t]`.
    """
    count, size = alone.shape
    means, spread = alone.copy(), np.empty((count, size, size))
    spread[:] = own
    gains, paired = np.empty((len(pairs), size, size)), np.zeros(count, np.bool_)
    # Each state is eliminated in turn; until then, `spread` holds its precision.
    for row, state in enumerate(before):
        paired[state] = True
        link = np.ascontiguousarray(pairs[row, :size, size:])
        spread[state] = np.linalg.inv(spread[state] + pairs[row, :size, :size])
        gains[row] = -spread[state] @ link
        means[state] = spread[state] @ (means[state] + pulls[row, :size])
        spread[state + 1] += pairs[row, size:, size:] + link.T @ gains[row]
        means[state + 1] += pulls[row, size:] - link.T @ means[state]
    for state in np.flatnonzero(~paired):
        spread[state] = np.linalg.inv(spread[state])
        means[state] = spread[state] @ means[state]
    joint = np.empty_like(pairs)
    for row in range(len(before) - 1, -1, -1):
        state = before[row]
        cross = gains[row] @ spread[state + 1]
        means[state] += gains[row] @ means[state + 1]
        spread[state] += cross @ gains[row].T
        joint[row, :size, :size], joint[row, size:, size:] = spread[state], spread[state + 1]
        joint[row, :size, size:], joint[row, size:, :size] = cross, cross.T
    return means, joint
