"""The page on how a model explains a log."""

from collections.abc import Sequence

from swmpo_ros.dynamics.model import Model
from swmpo_ros.judging.forecasts import Progress
from swmpo_ros.logs.load import Log
from swmpo_ros.report.attribution import attribution_section
from swmpo_ros.report.ground import path_section
from swmpo_ros.report.horizon import horizon_section
from swmpo_ros.report.kinds import kinds_section
from swmpo_ros.report.machine import machine_section
from swmpo_ros.report.page import Listing, render
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.signals import signals_section
from swmpo_ros.report.situations import situations_section
from swmpo_ros.report.verdict import evaluation_of, scores_section, verdict_banner

_OFTEN_UNKNOWN = 0.2


def log_page(
    model: Model,
    log: Log,
    model_name: str,
    log_name: str,
    close_ups: Sequence[float] = (),
    progress: Progress | None = None,
) -> bytes:
    """Return the page, with a close-up of the signals at each of these seconds into the log."""
    replay = Replay.of(model, log.steps)
    evaluation = evaluation_of(replay, progress)
    sections = {
        "Errors by mode": scores_section(replay, evaluation),
        "Path and modes": path_section(replay),
        "Ground": kinds_section(replay),
        "State machine": machine_section(replay),
        "Signals and changepoints": signals_section(replay, close_ups),
        "Situations": situations_section(replay),
        "Error against horizon": horizon_section(replay, evaluation),
        "Input attribution": attribution_section(replay),
    }
    if log.notes:
        sections["Log notes"] = [Listing("Noticed while reading", log.notes, unfolded=True)]
    title = f"{log_name}, explained by the model {model_name}"
    return render(title, _facts(replay), sections, verdict_banner(replay, evaluation))


def _facts(replay: Replay) -> dict[str, str]:
    model, steps, labels = replay.model, replay.steps, replay.labels
    identification = model.identification
    unknown = labels.unknown[replay.moving].mean() if replay.moving.any() else 0.0
    familiarity = f"{unknown:.0%} of all moving steps are unlike any situation in the model."
    if unknown > _OFTEN_UNKNOWN:
        familiarity += " There, the modes below are only the nearest: train on logs like this one."
    return {
        "Log": f"{len(steps) * model.step:.0f} s, moving for {replay.moving.mean():.0%} of it. "
        f"Channels: {' '.join(steps.channels())}",
        "Model": f"{identification.modes} mode(s), {len(identification.library.symbols)} "
        f"situation(s). It {'labels and predicts' if model.ensemble else 'only labels'}.",
        "Training": "; ".join(f"{name}: {value}" for name, value in model.provenance.items()),
        "Judged in training": _judged(model),
        "Changes": f"{labels.changepoint.sum()} changepoint(s) and "
        f"{replay.switches().sum()} switch(es) of mode.",
        "Unknown": familiarity,
    }


def _judged(model: Model) -> str:
    held = model.held_out
    if not {"position_m", "heading_rad"} <= held.keys():
        return model.verdict or "never"
    return (
        f"{model.verdict}; {held['position_m']:.3f} m and {held['heading_rad']:.3f} rad off after "
        "2 s of held-out driving"
    )
