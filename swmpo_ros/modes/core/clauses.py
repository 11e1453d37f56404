"""Puts a decision tree's leaves into words, as few and as wide as they will go."""

from collections.abc import Sequence

import numpy as np

from swmpo_ros.support.arrays import Floats, Ints


def merged_clauses(boxes: Floats, support: Ints, names: Sequence[str]) -> tuple[str, ...]:
    """Describe exactly the leaves that have support; the clause with the most comes first.

    `boxes` are (leaves, guards, 2): a guard is above the first bound and at most the second.
    """
    barred, left = boxes[support == 0], support.copy()
    clauses = []
    while left.any():
        box = _widened(boxes[left.argmax()], barred)
        inside = ((boxes[..., 0] >= box[:, 0]) & (boxes[..., 1] <= box[:, 1])).all(axis=1)
        terms = [
            _interval(name, *bounds)
            for name, bounds in zip(names, box, strict=True)
            if np.isfinite(bounds).any()
        ]
        clauses.append((support[inside].sum(), " and ".join(terms) or "always"))
        left[inside] = 0
    return tuple(text for _, text in sorted(clauses, reverse=True))


def _widened(box: Floats, barred: Floats) -> Floats:
    """Move each side of a box outwards until it meets a barred one."""
    box = box.copy()
    for guard in np.flatnonzero(np.isfinite(box).any(axis=1)):
        overlaps = (barred[..., 0] < box[:, 1]) & (barred[..., 1] > box[:, 0])
        overlaps[:, guard] = True
        (lows, highs), (low, high) = barred[overlaps.all(axis=1), guard].T, box[guard]
        box[guard] = (
            highs[highs <= low].max(initial=-np.inf),
            lows[lows >= high].min(initial=np.inf),
        )
    return box


def _interval(name: str, low: float, high: float) -> str:
    if np.isinf(high):
        return f"{name} > {_number(low)}"
    return ("" if np.isinf(low) else f"{_number(low)} < ") + f"{name} <= {_number(high)}"


def _number(value: float) -> str:
    return f"{value:.2f}" if abs(value) >= 1.0 else f"{value:.3g}"
