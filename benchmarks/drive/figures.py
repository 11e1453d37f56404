"""Scores of many seeds as figures, and as the tables of docs/benchmarks.md."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict

import numpy as np
from scipy import stats

from benchmarks.drive.jobs import Score

_RESAMPLES = 2000

Figures = dict[str, float]


def mean(name: str, values: Sequence[float]) -> Figures:
    """Return the mean of the finite values, and the half-width of its 95% interval."""
    known = np.array(values)[np.isfinite(values)]
    half_width = stats.sem(known) * stats.t.ppf(0.975, len(known) - 1) if len(known) > 1 else np.nan
    return {name: float(known.mean()) if len(known) else np.nan, f"{name}_ci": float(half_width)}


def ratio(name: str, ours: Sequence[float], theirs: Sequence[float]) -> Figures:
    """Return the ratio of means, with an interval from resampling the seeds in pairs."""
    pairs = np.array([ours, theirs])
    draws = np.random.default_rng(0).integers(len(ours), size=(_RESAMPLES, len(ours)))
    low, high = np.nanquantile(np.divide(*np.nanmean(pairs[:, draws], axis=2)), [0.025, 0.975])
    return {name: float(np.divide(*np.nanmean(pairs, axis=1))), f"{name}_ci": (high - low) / 2}


def summary(prefix: str, scores: Sequence[Score]) -> Figures:
    """Return one entrant's counts, and its error and time on each lap."""
    figures = {
        f"{prefix}_drives": float(len(scores)),
        f"{prefix}_finished": sum(each.finished for each in scores),
        f"{prefix}_collisions": sum(each.collisions for each in scores),
        f"{prefix}_slowest_lap_s": float(np.nanmax([each.seconds for each in scores])),
    }
    for lap in range(len(scores[0].errors)):
        figures |= mean(f"{prefix}_lap{lap + 1}_rms_m", [each.errors[lap] for each in scores])
        figures |= mean(f"{prefix}_lap{lap + 1}_s", [each.seconds[lap] for each in scores])
    if np.isfinite(after := [each.error_after_fault for each in scores]).any():
        figures |= mean(f"{prefix}_after_rms_m", after)
        figures |= mean(f"{prefix}_after_mps", [each.speed_after_fault for each in scores])
    return figures


def table(
    figures: Figures, heading: str, rows: dict[str, str], columns: dict[str, str]
) -> list[str]:
    """Return lines of Markdown. `rows` and `columns` map a figure's prefix and suffix to titles."""

    def line(cells: Iterable[str]) -> str:
        return f"| {' | '.join(cells)} |"

    lines = [line([heading, *columns.values()]), "|---" * (len(columns) + 1) + "|"]
    for prefix, title in rows.items():
        lines.append(line([title, *(_cell(figures, prefix, suffix) for suffix in columns)]))
    return lines


def by_seed(scores: dict[str, list[Score]], first_seed: int) -> list[dict[str, object]]:
    """Return a record of each drive."""
    return [
        {"entrant": name, "seed": seed, **asdict(score)}
        for name, each in scores.items()
        for seed, score in enumerate(each, first_seed)
    ]


def _cell(figures: Figures, prefix: str, suffix: str) -> str:
    value = figures.get(f"{prefix}_{suffix}", np.nan)
    if suffix == "finished":
        return f"{value:.0f} of {figures[f'{prefix}_drives']:.0f}"
    digits = {"m": 3, "mps": 2, "s": 1}.get(suffix.rpartition("_")[2], 0)
    shown = [value, figures.get(f"{prefix}_{suffix}_ci", np.nan)]
    return " ± ".join(f"{each:.{digits}f}" for each in shown if np.isfinite(each))
