import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

pytest.importorskip("rapidfuzz")
pytest.importorskip("hmmlearn")

from benchmarks.modes import benchmark as modes
from benchmarks.modes.baselines import label_with
from benchmarks.modes.hyperparameters import Baseline, tune
from benchmarks.modes.protocol import Problem, distances, ratio
from swmpo_ros.modes.world_model import Trajectory


@given(st.lists(st.integers(0, 3), min_size=1, max_size=30), st.permutations(range(4)))
def test_the_names_of_labels_do_not_count(truth, names):
    assert distances([[np.array(names)[truth]]], [[np.array(truth)]]) == [0]


def test_distance_counts_edits_under_one_matching_for_each_terrain():
    truth = np.repeat([0, 1, 0, 1], 10)
    assert distances([[np.repeat([1, 0, 1, 0], [12, 10, 10, 8])]], [[truth]]) == [4]
    half = np.repeat([0, 1], 5)
    assert distances([[truth, 1 - half], [1 - half]], [[truth, half], [half]]) == [0, 10, 0]


def test_a_tie_is_never_a_win():
    assert (ratio(0.0, 0.0), ratio(3.0, 12.0)) == (1.0, 0.25)
    assert ratio(1.0, 0.0) > 1.0


def test_tuning_finds_the_cheapest_hyperparameters():
    def cost(each):
        return abs(each.floor - 0.3) + each.stickiness + (each.emissions != "all")

    found = tune("hmm", "local", cost)
    assert (found.floor, found.stickiness, found.emissions) == (0.3, 0.0, "all")


@pytest.mark.parametrize("floor", [0.003, 10.0])
def test_tuning_goes_on_past_the_end_of_a_range(floor):
    def cost(each):
        return abs(np.log(each.floor / floor)) + abs(np.log10(1.0 + each.stickiness) - 8)

    found = tune("slds", "local", cost)
    assert (found.floor, found.stickiness) == (floor, 1e8)


def switching_problem():
    # Longer than one of the blocks that dynamax is given.
    random, truth = np.random.default_rng(0), np.repeat([0, 1, 0], [130, 170, 47])

    def episode():
        actions = random.normal(size=len(truth))
        changes = (1 - 2 * truth) * actions + random.normal(0.0, 0.01, len(truth))
        return Trajectory(np.append(0.0, np.cumsum(changes)), actions)

    return Problem(0, 2, [episode(), episode()], [[episode(), episode()]], [[episode()]]), [[truth]]


@pytest.mark.parametrize("scope", ["local", "global"])
@pytest.mark.parametrize(
    ("model", "library"), [("hmm", "hmmlearn"), ("slds", "dynamax"), ("rslds", "scipy")]
)
def test_baselines_solve_what_they_can_express(model, library, scope):
    pytest.importorskip(library)
    problem, truth = switching_problem()
    baseline = Baseline(model, scope, "stretches", 0.1, 10.0, "action+change")
    assert distances(label_with(baseline, problem), truth)[0] <= 2


def test_the_cache_answers_only_for_the_same_data(tmp_path):
    problem, _ = switching_problem()
    baseline, labeller = (
        Baseline("hmm", "local", "kmeans", 0.1, 0.0),
        modes.cached_labeller(tmp_path),
    )
    for _ in range(2):
        labeller(baseline, problem)
    assert len(list(tmp_path.rglob("output.pkl"))) == 1
    problem.test[0][0].observations[3] += 1.0
    labeller(baseline, problem)
    assert len(list(tmp_path.rglob("output.pkl"))) == 2


def test_no_reported_seed_was_tuned_on():
    assert not set(modes.REPORTED_SEEDS) & set(modes.TUNING_SEEDS)
