"""`swmpo predict`: motion over a horizon from each step of a log."""

import argparse
import math

from swmpo_ros.cli.common.applying import add_model_and_log, model_and_log
from swmpo_ros.cli.common.progress import steps_bar
from swmpo_ros.cli.common.tables import write_table
from swmpo_ros.dynamics.prediction import predict
from swmpo_ros.errors import InputError

_AXES = ("dx", "dy", "dyaw")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_model_and_log(parser, "OUT.csv")
    parser.add_argument(
        "--horizon", type=float, default=2.0, metavar="SECONDS", help="How far ahead. Default: 2."
    )
    parser.add_argument(
        "--intervals",
        action="store_true",
        help="Add each axis's 90%% half-width, as dx_90 and so on.",
    )


def run(arguments: argparse.Namespace) -> None:
    """Predict causally, given the logged commands."""
    model, log = model_and_log(arguments)
    steps = log.steps
    horizon = arguments.horizon / model.step
    if not math.isfinite(horizon) or abs(horizon - round(horizon)) > 1e-6:
        raise InputError(f"the horizon must be a multiple of the model's step, {model.step:g} s")
    with steps_bar("predicting", len(steps)) as advance:
        said = predict(model, steps, round(horizon), progress=advance)
    if not len(said.rows):
        raise InputError(f"{arguments.log} is shorter than the horizon")
    columns = {"time": steps.time[said.rows], **dict(zip(_AXES, said.motion[:, -1].T, strict=True))}
    if arguments.intervals:
        columns |= {f"{axis}_90": said.half_width[:, -1, k] for k, axis in enumerate(_AXES)}
    write_table(arguments.output, columns)
