from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier

from swmpo_ros.modes.core.machine import StateMachine
from swmpo_ros.modes.core.predicates import Examples, synthesise_pairs, synthesise_regions
from swmpo_ros.modes.core.pruning import prune
from swmpo_ros.modes.core.transitions import run_bounds


def first(count):
    return np.arange(count) == 0


@pytest.mark.parametrize("offset", [0.0, 5e6])
def test_default_predicates_find_the_regions_even_in_map_coordinates(offset):
    points = np.random.default_rng(0).uniform(0, 10, (3000, 2))
    labels = np.where(points[:, 0] < 4, 0, 1 + (points[:, 1] > 7))
    machine = synthesise_regions(Examples(points + offset, ["x", "y"], labels, first(3000), 3))
    probes = np.array([[3.95, 5], [4.05, 6.95], [4.05, 7.05], [np.nan, 0]]) + offset
    assert machine.successors(probes).tolist() == [[0] * 3, [1] * 3, [2] * 3, [0, 1, 2]]
    assert str(machine.rules()[0]) == f"0 -> 1 when x > {offset + 4:.2f} and y <= {offset + 7:.2f}"


def test_an_interval_that_the_tree_cut_in_two_reads_as_one_clause():
    # The root tests x at 2, and its children at 1 and 3.
    guard, threshold = np.repeat([-1, 0], [4, 3]), np.array([0, 0, 0, 0, 1.0, 3.0, 2.0])
    children, support = np.array([[-1, -1]] * 4 + [[0, 1], [2, 3], [4, 5]]), np.array([0, 5, 7, 0])
    roots = np.array([[-1, 6], [-1, -1]])
    machine = StateMachine(("x",), 0, roots, guard, threshold, children, np.pad(support, (0, 3)))
    assert list(map(str, machine.rules())) == ["0 -> 1 when 1.00 < x <= 3.00"]


@given(st.integers(0, 1000))
def test_rules_read_as_python_say_what_the_machine_does(seed):
    random = np.random.default_rng(seed)
    points, cells = random.integers(4, size=(900, 3)), random.integers(3, size=(4, 4, 4))
    machine = synthesise_regions(Examples(points, "xyz", cells[tuple(points.T)], first(900), 3))
    probes = np.array(list(np.ndindex(4, 4, 4)))
    places = [dict(zip("xyz", each, strict=True)) for each in probes.tolist()]
    for rule in machine.rules():
        text = compile(" or ".join(rule.clauses), "rule", "eval")
        said = [eval(text, {"always": True}, place) for place in places]
        assert said == list(machine.successors(probes)[:, rule.source] == rule.target)


def test_published_predicates_are_a_tree_for_each_pair_and_the_first_wins():
    random = np.random.default_rng(1)
    guards, probes = random.normal(size=(2, 400, 2))
    labels = random.integers(3, size=400)
    machine = synthesise_pairs(Examples(guards, ["a", "b"], labels, first(400), 3))
    expected = np.tile(np.arange(3), (400, 1))
    for source in range(3):
        rows = np.flatnonzero(labels[:-1] == source) + 1
        for target in {0, 1, 2} - {source}:
            tree = DecisionTreeClassifier(max_depth=8, random_state=0)
            holds = tree.fit(guards[rows], labels[rows] == target).predict(probes)
            expected[holds & (expected[:, source] == source), source] = target
    np.testing.assert_array_equal(machine.successors(probes), expected)
    visited = machine.run(probes, first(400))
    before = np.append(labels[0], visited[:-1])
    np.testing.assert_array_equal(visited, expected[np.arange(400), before])


@pytest.mark.parametrize(
    ("middle", "expected"),
    [([1.01, 1.02, 1], 0), ([1.02, 1.01, 1], 1), ([1.05, 1.05, 1], 2)],
)
def test_pruning_takes_the_cheaper_neighbour_within_tolerance(middle, expected):
    errors = np.repeat([[1, 9, 9], middle, [9, 1, 9]], 2, axis=0)
    pruned = prune(np.array([0, 0, 2, 2, 1, 1]), errors, first(6), 0.04)
    assert pruned.tolist() == [0, 0, expected, expected, 1, 1]


@given(st.integers(0, 1000), st.floats(0, 2), st.integers(1, 6))
def test_pruning_leaves_no_island_and_keeps_to_its_tolerance(seed, tolerance, island):
    errors, starts = np.random.default_rng(seed).random((60, 3)), np.arange(60) % 20 == 0
    labels = errors.argmin(axis=1)
    assert np.diff(run_bounds(prune(labels, errors, starts, 0, island), starts)).min() >= island
    kept = errors[np.arange(60), prune(labels, errors, starts, tolerance)]
    assert (kept <= (1 + tolerance) * errors.min(axis=1)).all()


def test_a_tree_with_a_loop_is_refused():
    points = np.arange(100.0)[:, None]
    machine = synthesise_regions(Examples(points, ["x"], np.arange(100) // 50, first(100), 2))
    with pytest.raises(ValueError, match="do not fit"):
        replace(machine, children=np.full_like(machine.children, machine.roots.max()))
