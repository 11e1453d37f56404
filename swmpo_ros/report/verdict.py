"""Whether to drive on the model, and the errors by mode that say so."""

from swmpo_ros.judging.evaluation import Evaluation, evaluate, lack_of_driving
from swmpo_ros.judging.forecasts import Progress
from swmpo_ros.judging.words import SCORES_EXPLAINED, headline, reasons, scored_parts
from swmpo_ros.report.page import Banner, Block, Omission, Table
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import colour


def evaluation_of(replay: Replay, progress: Progress | None) -> Evaluation | None:
    """Return what `swmpo evaluate` finds, or None if this log cannot judge a model that drives."""
    if replay.model.ensemble and lack_of_driving(replay.steps):
        return None
    return evaluate(replay.model, [replay.steps], progress=progress)


def verdict_banner(replay: Replay, evaluation: Evaluation | None) -> Banner:
    """State the verdict, with its reasons or its figures."""
    if evaluation is None:
        trained = replay.model.verdict and f"Training judged it {replay.model.verdict}."
        lines = [f"This log {lack_of_driving(replay.steps)}.", trained]
        return Banner("No verdict from this log.", [*filter(None, lines)], "neutral")
    if evaluation.objections or not evaluation.finite:
        return Banner(headline(evaluation), reasons(evaluation), "bad")
    score = evaluation.finite.score()
    figures = (
        f"After 2 s it is {score.position_m:.3f} m and {score.heading_rad:.3f} rad off; a fitted "
        f"unicycle is {score.unicycle_position_m:.3f} m and {score.unicycle_heading_rad:.3f} rad."
    )
    return Banner(headline(evaluation), [figures], "good")


def scores_section(replay: Replay, evaluation: Evaluation | None) -> list[Block]:
    """Show the table that `swmpo evaluate` prints."""
    if not (parts := list(scored_parts(replay.model, evaluation)) if evaluation else []):
        return [Omission(why_no_forecasts(replay, evaluation))]
    caption = (
        f"{SCORES_EXPLAINED} Rows go by the mode at the start. If far fewer than 90% of outcomes "
        "lie in the interval, the model is too sure of itself here. A log that it was trained on "
        "flatters it."
    )
    cells = [part.cells() for part in parts]
    shades = ["transparent" if part.mode is None else colour(part.mode) for part in parts]
    return [Table([*cells[0]], [[*row.values()] for row in cells], caption, shades)]


def why_no_forecasts(replay: Replay, evaluation: Evaluation | None) -> str:
    """Say why there is none to score."""
    if evaluation and evaluation.forecasts:
        return "every forecast diverges to infinity"
    return replay.why_no_dynamics() or "the log has no 2 s of unbroken driving"
