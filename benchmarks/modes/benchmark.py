"""How well modes are tracked in the SWMPO paper's environments (its section 6.2).

Figures are median Levenshtein distances in steps. A ratio is the default form's over the best
baseline's.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

import joblib
import numpy as np

from benchmarks.modes.baselines import label_with
from benchmarks.modes.hyperparameters import Baseline, tune
from benchmarks.modes.plots import draw_distances
from benchmarks.modes.protocol import Labelling, Problem, distances, draw_problem, ratio
from benchmarks.modes.tuned import TUNED
from swmpo_ros.modes.world_model import FORMS, learn_primitives, synthesise_machine
from swmpo_ros.support.source_digest import cache_key

# Each seed has its own offline terrains and fits, so that no figure rests on one lucky fit.
REPORTED_SEEDS = (10, 11, 12, 13)
QUICK_SEEDS = REPORTED_SEEDS[:2]
TUNING_SEEDS = (1, 2, 3)
TERRAINS_PER_SEED = 2

Labeller = Callable[[Baseline, Problem], Labelling]


def configure(parser: argparse.ArgumentParser) -> None:
    """Add the options."""
    parser.add_argument("--quick", action="store_true", help="four terrains, not eight")
    parser.add_argument("--tasks", nargs="+", choices=list(TUNED), default=list(TUNED))
    parser.add_argument(
        "--tune",
        action="store_true",
        help="search the baselines' hyperparameters again, print them and use them",
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("out/modes"),
        help="folder for the box plots and the baselines' cache. Default: %(default)s",
    )


def run(arguments: argparse.Namespace) -> dict[str, float]:
    """Score every method on each task."""
    arguments.output.mkdir(parents=True, exist_ok=True)
    labeller = cached_labeller(arguments.output / "cache")
    figures, results = {}, {}
    for task in dict.fromkeys(arguments.tasks):
        baselines = tuned_baselines(task, labeller) if arguments.tune else TUNED[task]
        scores: dict[str, list[int]] = {}
        for seed in QUICK_SEEDS if arguments.quick else REPORTED_SEEDS:
            print(f"{task}, seed {seed}", flush=True)
            problem, truth = draw_problem(task, TERRAINS_PER_SEED, seed)
            labellings = {each.name: labeller(each, problem) for each in baselines}
            for name, labelling in (labellings | label_ours(problem)).items():
                scores.setdefault(name, []).extend(distances(labelling, truth))
        medians = {name: float(np.median(values)) for name, values in scores.items()}
        best = min(medians[each.name] for each in baselines)
        figures[f"levenshtein_ratio_{task}"] = ratio(medians["default"], best)
        figures |= {f"levenshtein_{task}_{name}": value for name, value in medians.items()}
        results[task] = scores
        print(f"{task}: {medians}", flush=True)
    draw_distances(results, arguments.output / "modes.png")
    print(f"box plots: {arguments.output / 'modes.png'}")
    return figures


def label_ours(problem: Problem) -> dict[str, Labelling]:
    """Label with both forms, with the default's predicates alone, and with one constant mode."""
    found: dict[str, Labelling] = {
        "constant": [[np.zeros(len(each), int) for each in test] for test in problem.test]
    }
    for form in reversed(FORMS):
        repertoire = learn_primitives(problem.offline, problem.modes, form, problem.seed)
        models = [synthesise_machine(repertoire, active) for active in problem.active]
        pairs = list(zip(models, problem.test, strict=True))
        if form == "default":
            found["predicates"] = [list(map(model.foresee, test)) for model, test in pairs]
        found[form] = [list(map(model.label, test)) for model, test in pairs]
    return found


def tuned_baselines(task: str, labeller: Labeller) -> list[Baseline]:
    """Choose each baseline's hyperparameters by its true score on the tuning terrains."""
    drawn = [draw_problem(task, TERRAINS_PER_SEED, seed) for seed in TUNING_SEEDS]

    def cost(baseline: Baseline) -> float:
        return float(np.mean([distances(labeller(baseline, each), truth) for each, truth in drawn]))

    # The search is greedy, so the present choice stays where it is better.
    chosen = [min(tune(each.model, each.scope, cost), each, key=cost) for each in TUNED[task]]
    for each in chosen:
        print(f"{task}: {each} has a mean distance of {cost(each):.1f} in tuning", flush=True)
    return chosen


def cached_labeller(folder: Path) -> Labeller:
    """Return `label_with`, remembered for the same hyperparameters, data and baseline code."""
    cached = joblib.Memory(folder, verbose=0).cache(_label, ignore=["problem"])
    return lambda baseline, problem: cached(
        cache_key(label_with, joblib.hash(problem)), baseline, problem
    )


def _label(_key: str, baseline: Baseline, problem: Problem) -> Labelling:
    return label_with(baseline, problem)
