"""The state machine's predicates: decision trees, stored and run as plain arrays."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from swmpo_ros.modes.core.clauses import merged_clauses
from swmpo_ros.support.arrays import Bools, Floats, Ints
from swmpo_ros.support.kernels import kernel
from swmpo_ros.support.requirements import require, require_shapes

NO_NODE = -1


@dataclass(frozen=True)
class Rule:
    """The predicate of one pair of modes."""

    source: int
    target: int
    clauses: tuple[str, ...]
    """It holds when any of these does; the one with the most training rows comes first."""

    def __str__(self) -> str:
        return f"{self.source} -> {self.target} when " + "\n    or ".join(self.clauses)


@dataclass(frozen=True)
class StateMachine:
    """Predicates over named guards, such as a position, or an observation and an action."""

    guards: tuple[str, ...]
    initial: int
    roots: Ints
    """(modes, modes) node at which the predicate from i to j begins; -1 if it never holds."""
    guard: Ints
    """(nodes,) the guard that a node tests; -1 at a leaf."""
    threshold: Floats
    """(nodes,)"""
    children: Ints
    """(nodes, 2) for a guard at most, and above, the threshold."""
    support: Ints
    """(nodes,) training rows at a leaf where the predicate holds; zero where it does not."""

    def __post_init__(self) -> None:
        # The compiled walk trusts these. A node's children come before it, so every walk ends.
        nodes, modes = len(self.guard), len(self.roots)
        shapes = (self.roots.shape, self.threshold.shape, self.children.shape, self.support.shape)
        if (
            shapes != ((modes, modes), (nodes,), (nodes, 2), (nodes,))
            or (self.children >= np.arange(nodes)[:, None]).any()
            or (self.roots >= nodes).any()
            or (self.guard >= len(self.guards)).any()
            or not 0 <= self.initial < modes
        ):
            raise ValueError("the state machine's trees do not fit together")

    def check_stored(self) -> None:
        """Raise `ValueError` unless the fields fit together."""
        require_shapes(self, guard="nodes", threshold="nodes")
        require(min(self.roots.min(), self.guard.min(initial=0)) >= NO_NODE, "an index is negative")
        require(self.children[self.guard != NO_NODE] >= 0, "a test must have two children")
        require(self.support >= 0, "support cannot be negative")

    def with_modes(self, modes: int) -> "StateMachine":
        """Add modes that no predicate leads to, and that are left as any other mode would be."""
        roots = np.full((modes, modes), NO_NODE, self.roots.dtype)
        roots[:, : len(self.roots)] = self.roots.max(axis=0)
        roots[: len(self.roots), : len(self.roots)] = self.roots
        return replace(self, roots=roots)

    def successors(self, guards: Floats) -> Ints:
        """Return the (n, modes) mode that follows each mode under (n, guards): Definition 2.3.

        The first predicate that holds wins. If none does, or a guard is NaN, the mode stays.
        """
        tree = (self.guard, self.threshold, self.children, self.support)
        return _successors(np.ascontiguousarray(guards, float), self.roots, tree)

    def run(self, guards: Floats, starts: Bools, mode: int | None = None) -> Ints:
        """Return the (n,) modes visited from `mode`; each episode begins in the initial mode."""
        visited = np.empty(len(guards), np.int64)
        mode = self.initial if mode is None else mode
        for row, successors in enumerate(self.successors(guards).tolist()):
            visited[row] = mode = successors[self.initial if starts[row] else mode]
        return visited

    def rules(self) -> list[Rule]:
        """Return each predicate that can hold, in words."""
        everywhere, rules = np.tile([-np.inf, np.inf], (len(self.guards), 1)), []
        for source, target in np.argwhere(self.roots != NO_NODE).tolist():
            nodes, boxes = zip(*self._leaves(self.roots[source, target], everywhere), strict=True)
            if clauses := merged_clauses(np.array(boxes), self.support[list(nodes)], self.guards):
                rules.append(Rule(source, target, clauses))
        return rules

    def _leaves(self, node: int, box: Floats) -> Iterator[tuple[int, Floats]]:
        """Yield each leaf below a node, with the (guards, 2) bounds within which it is reached."""
        if self.guard[node] == NO_NODE:
            yield node, box
            return
        for side, child in enumerate(self.children[node]):
            part = box.copy()
            part[self.guard[node], 1 - side] = self.threshold[node]
            yield from self._leaves(child, part)


@kernel
def _successors(guards: Floats, roots: Ints, tree: tuple[Ints, Floats, Ints, Ints]) -> Ints:
    guard, threshold, children, support = tree
    modes = len(roots)
    found = np.empty((len(guards), modes), np.int8)
    for row in range(len(guards)):
        sound = np.isfinite(guards[row].sum())
        for source in range(modes):
            found[row, source] = source
            for target in range(modes if sound else 0):
                node = roots[source, target]
                if node == NO_NODE:
                    continue
                while guard[node] != NO_NODE:
                    node = children[node, int(guards[row, guard[node]] > threshold[node])]
                if support[node]:
                    found[row, source] = target
                    break
    return found
