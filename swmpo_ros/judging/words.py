"""An evaluation as text, for terminals and pages."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from swmpo_ros.dynamics.model import Model
from swmpo_ros.judging.evaluation import Evaluation
from swmpo_ros.judging.forecasts import Forecasts, Score
from swmpo_ros.support.arrays import Bools

SCORES_EXPLAINED = (
    "Mean errors of position and heading after 2 s. The unicycle's gains, delay and lag are fitted "
    "to this very driving."
)


@dataclass(frozen=True)
class ScoredPart:
    """All of the driving, a mode's, or a log's."""

    title: str
    score: Score
    other: Score | None
    """Another model's, on the same driving."""
    mode: int | None = None
    log: int | None = None

    def cells(self) -> dict[str, str]:
        """Return a table's row, by heading."""
        own = self.score
        cells = {
            "Driving": self.title,
            "Seconds": f"{own.seconds:.0f}",
            "Model": _errors(own.position_m, own.heading_rad),
            "Unicycle": _errors(own.unicycle_position_m, own.unicycle_heading_rad),
        }
        if self.other:
            cells["Other model"] = _errors(self.other.position_m, self.other.heading_rad)
        return cells | {
            "In 90% interval": f"{own.coverage:.0%}",
            "Unknown": f"{own.unknown_share:.0%}",
        }


def scored_parts(
    model: Model, evaluation: Evaluation, logs: Sequence[str] = (), other: Forecasts | None = None
) -> Iterator[ScoredPart]:
    """Yield all of the driving, then each mode's, then that of each of several named logs."""
    if (own := evaluation.forecasts) is None or not own.finite.any():
        return

    def scores(rows: Bools) -> tuple[Score, Score | None]:
        rival = other[rows & own.finite & other.finite] if other else None
        return own[rows & own.finite].score(), rival.score() if rival else None

    yield ScoredPart("all", *scores(own.finite))
    for mode in np.unique(own.mode[own.finite]).tolist():
        yield ScoredPart(model.mode_title(mode), *scores(own.mode == mode), mode=mode)
    for log in np.unique(own.log[own.finite]).tolist() if len(logs) > 1 else ():
        yield ScoredPart(logs[log], *scores(own.log == log), log=log)


def headline(evaluation: Evaluation) -> str:
    """Return the verdict as a sentence."""
    return f"Verdict: {evaluation.verdict} to drive this robot."


def reasons(evaluation: Evaluation) -> list[str]:
    """Return the objections as sentences."""
    return [f"{each[0].upper()}{each[1:]}." for each in evaluation.objections]


def _errors(position: float, heading: float) -> str:
    return f"{position:.3f} m, {heading:.3f} rad"
