"""Policy optimisation on Point Mass and the tracked rover (SWMPO, section 6.3). Returns are metres.

`real_steps_ratio` is the real steps that SWMPO takes to reach the better baseline's final return,
over the steps that this baseline takes to reach it, on the task where that is most. Other figures
begin with their task. `_low` and `_high` bound 95% intervals.
"""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy import stats
from tqdm import tqdm

from benchmarks.policy.experiments import EXPERIMENTS, TITLES
from benchmarks.policy.runs import Job, learning_curve, store
from swmpo_ros.cli.common.options import add_workers
from swmpo_ros.errors import InputError
from swmpo_ros.support.arrays import Floats
from swmpo_ros.support.files import staged
from swmpo_ros.support.workers import spread

Curves = Mapping[str, Floats]
"""Each method's (seeds, episodes + 1) test returns."""

BASELINES = ("model_free", "monolithic")
_SEEDS, _QUICK_SEEDS = 8, 3
# Seeds from 100 on were used for tuning.
_MOST_SEEDS = 100
_FINAL_TESTS = 3
_RESAMPLES = 2000


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options."""
    count = parser.add_mutually_exclusive_group()
    count.add_argument("--seeds", type=int, metavar="N", help=f"Default: {_SEEDS}; the paper, 64.")
    count.add_argument("--quick", action="store_true", help=f"Run {_QUICK_SEEDS} seeds.")
    parser.add_argument("--tasks", nargs="+", choices=list(EXPERIMENTS), default=list(EXPERIMENTS))
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("out/policy"),
        help="Folder for the plot and the finished runs. Default: %(default)s.",
    )
    add_workers(parser)


def run(arguments: argparse.Namespace) -> dict[str, float]:
    """Run whatever is not cached, draw the curves and return the figures."""
    seeds = _QUICK_SEEDS if arguments.quick else arguments.seeds
    seeds = _SEEDS if seeds is None else seeds
    if not 2 <= seeds <= _MOST_SEEDS:
        raise InputError(f"--seeds must be within 2 to {_MOST_SEEDS}, not {seeds}")
    cache = arguments.output / "cache"
    cache.mkdir(parents=True, exist_ok=True)
    tasks = list(dict.fromkeys(arguments.tasks))
    jobs = [Job(task, name, seed) for task in tasks for seed in range(seeds) for name in TITLES]
    paths = {job: job.cached_at(cache) for job in jobs}
    missing = [job for job in jobs if not paths[job].exists()]
    results = spread(learning_curve, missing, arguments.workers, arguments.ray)
    for job, curve in zip(tqdm(missing, unit="run"), results, strict=True):
        store(curve, paths[job])
    curves: dict[str, Curves] = {}
    figures: dict[str, float] = {}
    for task in tasks:
        table = np.array([json.loads(paths[job].read_text()) for job in jobs if job.task == task])
        curves[task] = {method: table[index :: len(TITLES)] for index, method in enumerate(TITLES)}
        summary = summarise(curves[task], EXPERIMENTS[task].episode_steps)
        figures |= {f"{task}_{name}": value for name, value in summary.items()}
    draw(curves, arguments.output / "policy.png")
    print(f"The curves are in {arguments.output / 'policy.png'}")
    worst = max(figures[f"{task}_real_steps_ratio"] for task in tasks)
    return {"real_steps_ratio": worst, **figures, "seeds": seeds}


def summarise(curves: Curves, episode_steps: int) -> dict[str, float]:
    """Return the ratio of real steps, and each method's final return and steps to the target."""
    seeds = len(curves["swmpo"])
    # A seed is a terrain that all methods share, so they are resampled together.
    draws = np.random.default_rng(0).integers(seeds, size=(_RESAMPLES, seeds))
    resampled = ({name: each[rows] for name, each in curves.items()} for rows in draws)
    ratios = [_race(each, episode_steps)[1] for each in resampled]
    low, high = np.quantile(ratios, [0.025, 0.975], method="nearest")
    (steps, ratio), name = _race(curves, episode_steps), "real_steps_ratio"
    figures: dict[str, float | Floats] = {name: ratio, f"{name}_low": low, f"{name}_high": high}
    for method, curve in curves.items():
        name = f"{method}_final_return"
        mean, margin = _interval(curve[:, -_FINAL_TESTS:].mean(axis=1))
        figures |= {name: mean, f"{name}_low": mean - margin, f"{name}_high": mean + margin}
        figures[f"{method}_real_steps"] = steps[method]
    return {name: float(value) for name, value in figures.items()}


def steps_to_reach(curve: Floats, level: float, episode_steps: int) -> float:
    """Return the real steps, at least one, after which a curve first reaches a level, or inf."""
    reached = np.flatnonzero(curve >= level - 1e-9)
    if not len(reached):
        return np.inf
    rows = [max(reached[0] - 1, 0), reached[0]]
    return max(episode_steps * float(np.interp(level, curve[rows], rows)), 1.0)


def draw(tasks: Mapping[str, Curves], path: Path) -> None:
    """Draw, for each task, each method's mean return with its 95% interval."""
    figure = Figure((5.0 * len(tasks), 4.0), layout="constrained")
    panels = figure.subplots(1, len(tasks), squeeze=False)[0]
    for axes, (task, curves) in zip(panels, tasks.items(), strict=True):
        for method, curve in curves.items():
            steps = EXPERIMENTS[task].episode_steps * np.arange(curve.shape[1])
            mean, margin = _interval(curve)
            axes.plot(steps, mean, label=TITLES[method])
            axes.fill_between(steps, mean - margin, mean + margin, alpha=0.15)
        target = max(curves[name][:, -_FINAL_TESTS:].mean() for name in BASELINES)
        axes.axhline(target, color="0.3", linestyle=":", label="Better baseline's final return")
        title = f"{task.replace('_', ' ')}, {len(curve)} seeds"
        axes.set(title=title, xlabel="Real steps", ylabel="Test return (m)")
    panels[-1].legend(loc="lower right", frameon=False)
    with staged(path) as draft:
        figure.savefig(draft, dpi=90, metadata={"Software": None})


def _race(curves: Curves, episode_steps: int) -> tuple[dict[str, float], float]:
    """Return each method's steps to the better baseline's final return, and SWMPO's ratio."""
    finals = {name: curves[name][:, -_FINAL_TESTS:].mean() for name in BASELINES}
    rival = max(finals, key=finals.__getitem__)
    steps = {
        name: steps_to_reach(each.mean(axis=0), finals[rival], episode_steps)
        for name, each in curves.items()
    }
    return steps, steps["swmpo"] / steps[rival]


def _interval(values: Floats) -> tuple[Floats, Floats]:
    """Return the mean over the first axis, and the half width of its 95% Student-t interval."""
    return values.mean(axis=0), stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
