"""What the verbs print of a model and its evaluation."""

from collections.abc import Iterable

from swmpo_ros.dynamics.model import Model
from swmpo_ros.judging.evaluation import Evaluation
from swmpo_ros.judging.words import SCORES_EXPLAINED, ScoredPart, headline, reasons
from swmpo_ros.support.terminal import say


def say_scores(parts: Iterable[ScoredPart]) -> None:
    """Print a table, if there is anything to put in it."""
    if not (cells := [part.cells() for part in parts]):
        return
    rows = [list(cells[0]), *([row.get(name, "") for name in cells[0]] for row in cells)]
    first, *others = (max(map(len, column)) for column in zip(*rows, strict=True))
    for title, *figures in rows:
        say("  ".join([title.ljust(first), *map(str.rjust, figures, others)]))
    say(SCORES_EXPLAINED)


def say_verdict(evaluation: Evaluation) -> None:
    """Print the verdict, and any reasons."""
    say(headline(evaluation))
    for reason in reasons(evaluation):
        say(f"  - {reason}")


def say_modes(model: Model, first_new: int | None = None) -> None:
    """Print a line for each mode."""
    slip = model.ensemble.slip if model.ensemble and model.ensemble.modes else None
    for mode in range(model.identification.modes):
        name = f" ({model.mode_names[mode]})" if model.is_named(mode) else ""
        new = " It is new." if first_new is not None and mode >= first_new else ""
        grip = f" has a grip of {slip.kinds[mode].grip:.1f} m/s^2" if slip else ""
        say(f"  Mode {mode}{name}{grip}.{new}")
