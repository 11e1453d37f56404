from itertools import product

import numpy as np
import pytest
from scipy.special import log_softmax, logsumexp, softmax

pytest.importorskip("rapidfuzz")
pytest.importorskip("gymnasium")

from benchmarks.modes.hyperparameters import Baseline
from benchmarks.modes.inference import chain_posterior, likeliest_path, solve_chain
from benchmarks.modes.protocol import matched
from benchmarks.modes.recurrent_baseline import RecurrentBaseline
from swmpo_ros.modes.world_model import Trajectory


@pytest.mark.parametrize("seed", range(3))
def test_the_chain_of_modes_equals_a_sum_over_all_paths(seed):
    random = np.random.default_rng(seed)
    (likelihood, tilts), odds = random.normal(0, 2, (2, 5, 3)), random.normal(size=(3, 3))
    paths, steps = np.array(list(product(range(3), repeat=5))), np.arange(5)
    switch = log_softmax(odds + tilts[:, None], axis=2)[steps[1:], paths[:, :-1], paths[:, 1:]]
    scores = likelihood[steps, paths].sum(axis=1) + switch.sum(axis=1) - np.log(3)
    chances, visits = softmax(scores), np.eye(3)[paths]
    # The same episode twice, which must not affect each other.
    shares, switches, evidence = chain_posterior(
        np.tile(likelihood, (2, 1)), odds, np.tile(tilts, (2, 1)), np.tile(steps == 0, 2)
    )
    np.testing.assert_allclose(shares, np.tile(np.tensordot(chances, visits, 1), (2, 1)))
    once = np.einsum("p,ptj,ptk->jk", chances, visits[:, :-1], visits[:, 1:])
    np.testing.assert_allclose(switches, 2 * once)
    assert evidence == pytest.approx(2 * logsumexp(scores))
    np.testing.assert_array_equal(likeliest_path(likelihood, odds, tilts), paths[scores.argmax()])


def test_the_chain_of_states_equals_a_dense_solution():
    random, before = np.random.default_rng(0), np.array([0, 1, 2, 4, 5])
    roots, alone, pulls = (random.normal(size=each) for each in [(5, 4, 4), (7, 2), (5, 4)])
    pairs, own = roots @ roots.swapaxes(1, 2), np.array([[2.0, 0.5], [0.5, 1.0]])
    precision, information = np.kron(np.eye(7), own), alone.flatten()
    spans = [slice(2 * state, 2 * state + 4) for state in before]
    for span, pair, pull in zip(spans, pairs, pulls, strict=True):
        precision[span, span] += pair
        information[span] += pull
    covariance = np.linalg.inv(precision)
    means, joint = solve_chain(own, alone, pairs, pulls, before)
    np.testing.assert_allclose(means.ravel(), covariance @ information)
    np.testing.assert_allclose(joint, [covariance[span, span] for span in spans], atol=1e-12)


def draw(random, loadings):
    """A hidden point that is pulled towards the other side of a line, seen through noise."""
    states, modes, actions = [np.array([0.0, 2.0])], [0], random.normal(size=(300, 1))
    for action in actions:
        x, y = states[-1]
        modes.append(int(random.logistic() < 6.0 * x + 2.0 * modes[-1] - 1.0))
        side = 2 * modes[-1] - 1
        push = 0.03 * side * action + random.normal(0.0, 0.02, 2)
        states.append(states[-1] + 0.1 * np.array([y, -0.2 * x - 0.1 * y - 0.8 * side]) + push)
    seen = np.array(states) @ loadings + random.normal(0.0, 0.15, (301, loadings.shape[1]))
    return Trajectory(seen, actions), np.array(modes[1:])


def test_data_drawn_from_a_recurrent_slds_gives_back_its_modes_noise_and_boundary():
    random = np.random.default_rng(0)
    loadings = random.normal(size=(2, 6))
    (*known, test), (*_, truth) = zip(*(draw(random, loadings) for _ in range(7)), strict=True)
    baseline = Baseline("rslds", "local", "stretches", 0.03, 0.0, latent=2)
    starts = [RecurrentBaseline(baseline, 2, known, seed) for seed in range(6)]
    fitted = max(starts, key=lambda each: each.fit(known, 30))

    def accuracy():
        return np.mean(matched([fitted.label(test)], [truth])[0] == truth)

    without_recurrence = accuracy()
    fitted.finish(known)
    assert accuracy() > max(0.9, without_recurrence)
    model, spread = fitted.model, np.vstack([each.observations for each in known]).std(axis=0)
    np.testing.assert_allclose(np.sqrt(model.noise) * spread, 0.15, rtol=0.15)
    # How the odds of the modes change along each true axis: with x, and not with y.
    axes = loadings / spread @ np.linalg.pinv(model.loadings[:-1])
    along_x, along_y = np.abs(axes @ np.diff(model.recurrence[1:])[:, 0])
    assert 3.0 < along_x < 12.0
    assert along_y < 0.2 * along_x
