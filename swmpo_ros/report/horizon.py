"""Prediction error against horizon, beside a fitted unicycle's."""

import numpy as np
from matplotlib.figure import Figure

from swmpo_ros.judging.evaluation import Evaluation
from swmpo_ros.judging.forecasts import Forecasts, sizes_of
from swmpo_ros.report.page import Block, Omission, Picture
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import ALARM, INK, new_figure, tidy
from swmpo_ros.report.verdict import why_no_forecasts


def horizon_section(replay: Replay, evaluation: Evaluation | None) -> list[Block]:
    """Show how far each model's prediction ends from where odometry says the robot went."""
    if not (forecasts := evaluation.finite if evaluation else None):
        return [Omission(why_no_forecasts(replay, evaluation))]
    caption = (
        f"Mean error of {len(forecasts)} predictions made while moving, each from the past and "
        "the logged commands alone. Bands span the 10th to the 90th percentile."
    )
    if not {"x", "y", "yaw"} <= set(replay.steps.channels()):
        caption += " The log has no pose, so its integrated twist serves as the truth."
    return [Picture(_draw(forecasts, replay.model.step), caption)]


def _draw(forecasts: Forecasts, step: float) -> Figure:
    figure, ahead = new_figure(3.4), np.arange(1, forecasts.misses.shape[1] + 1) * step
    models = (
        ("fitted unicycle", sizes_of(forecasts.unicycle_misses), ALARM, "--"),
        ("this model", sizes_of(forecasts.misses), INK, "-"),
    )
    for axis, axes in enumerate(figure.subplots(1, 2)):
        for name, sizes, shade, line in models:
            axes.plot(ahead, sizes[..., axis].mean(axis=0), line, color=shade, lw=2, label=name)
            low, high = np.quantile(sizes[..., axis], [0.1, 0.9], axis=0)
            axes.fill_between(ahead, low, high, color=shade, alpha=0.12, linewidth=0)
        label = ("position error (m)", "heading error (rad)")[axis]
        axes.set(xlabel="horizon (s)", ylabel=label, xlim=(0, ahead[-1]), ylim=(0, None))
        axes.legend(loc="upper left", frameon=False)
        tidy(axes)
    return figure
