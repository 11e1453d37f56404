"""`swmpo train`: logs to a model folder."""

import argparse
from dataclasses import replace
from pathlib import Path

from swmpo_ros.cli.common.applying import take_stated
from swmpo_ros.cli.common.options import add_output, add_seed, add_settings
from swmpo_ros.cli.common.reading import add_log, read_and_tell
from swmpo_ros.cli.models.saying import say_modes, say_scores, say_verdict
from swmpo_ros.dynamics.model import Model
from swmpo_ros.errors import InputError
from swmpo_ros.judging.held_out import judged
from swmpo_ros.judging.words import scored_parts
from swmpo_ros.learning.growth import check_growth, grow, recipe_of
from swmpo_ros.learning.model_folder import KIND, load_model, save_model
from swmpo_ros.learning.recipes import RECIPES, Recipe
from swmpo_ros.logs.fitness import shortcomings
from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.robot.training_logs import TrainingLogs
from swmpo_ros.robot import Robot
from swmpo_ros.support.storage import check_destination
from swmpo_ros.support.terminal import say, tell


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_log(parser, several=True)
    add_output(parser, "MODEL", "The model folder. Only an earlier model is replaced.")
    add_seed(parser, "the model")
    start = parser.add_mutually_exclusive_group()
    start.add_argument(
        "--from",
        dest="earlier",
        type=Path,
        metavar="MODEL",
        help="Add the logs to this model. It keeps its modes' numbers and names, and its settings.",
    )
    start.add_argument(
        "--controller",
        choices=tuple(RECIPES),
        help="Start from this controller's settings. Default: swmpo.",
    )
    defaults = RECIPES["swmpo"]
    add_settings(parser, defaults.identification, "situations and modes")
    add_settings(parser, defaults.dynamics, "dynamics")
    add_settings(parser, defaults.robot, "the robot; the model keeps what is given")


def run(arguments: argparse.Namespace) -> None:
    """Train, judge and save. An unfit model is a result, not an error."""
    check_destination(arguments.output, KIND)
    earlier = load_model(arguments.earlier) if arguments.earlier else None
    if earlier:
        take_stated(arguments, earlier)
    base = recipe_of(earlier) if earlier else RECIPES[arguments.controller or "swmpo"]
    chosen = vars(arguments)
    recipe = Recipe(
        base.identification.overridden(chosen),
        base.dynamics.overridden(chosen),
        base.robot.overridden(chosen),
    )
    logs = TrainingLogs(read_and_tell(path, arguments).steps for path in arguments.log)
    if earlier:
        check_growth(earlier, logs, recipe)
    tell(f"Finding situations and modes in {sum(map(len, logs))} steps")
    # torch takes seconds to import, so bad input is refused first.
    from swmpo_ros.learning.pipeline import train

    if earlier:
        model, logs = grow(earlier, logs, recipe, arguments.seed, progress=True)
    else:
        model = train(logs, recipe, arguments.seed, progress=True)
    model, evaluation = judged(_with_what_was_given(model, arguments), logs)
    if earlier and model.unfit and not earlier.unfit and _replaces_earlier(arguments):
        raise InputError(
            f"{arguments.output} is left as it was: the grown model would be unfit, since "
            f"{model.objections[0]}"
        )
    save_model(arguments.output, model)
    say(f"Saved {arguments.output}: {model.identification.modes} mode(s).")
    say_modes(model, earlier.identification.modes if earlier else None)
    if model.ensemble and (problems := _disqualifying(logs)):
        print("It would gain from better logs:", *problems, sep="\n  - ")
    if evaluation.finite:
        say("On the driving that was held out:")
    say_scores(scored_parts(model, evaluation))
    say_verdict(evaluation)


def _replaces_earlier(arguments: argparse.Namespace) -> bool:
    return arguments.output.exists() and arguments.output.samefile(arguments.earlier)


def _with_what_was_given(model: Model, arguments: argparse.Namespace) -> Model:
    chosen = vars(arguments)
    return replace(
        model,
        provenance=model.provenance | {"logs": ", ".join(path.name for path in arguments.log)},
        odometry_mount=arguments.odometry_mount or "",
        imu_mount=arguments.imu_mount or "",
        stated_limits=tuple(name for name, _ in Robot.declarations() if chosen[name] is not None),
    )


def _disqualifying(logs: TrainingLogs) -> list[str]:
    """Return why `swmpo inspect` would not call this driving good for training."""
    found = shortcomings(Steps.concatenate(logs), logs.command_delay)
    return [each.problem for each in found if each.disqualifies]
