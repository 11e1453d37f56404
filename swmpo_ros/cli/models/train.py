"""`swmpo train`: logs to a model folder."""

import argparse
from dataclasses import replace

from swmpo_ros.cli.common.options import add_output, add_seed, add_settings
from swmpo_ros.cli.common.reading import add_log, read_and_tell
from swmpo_ros.learning.model_folder import KIND, save_model
from swmpo_ros.learning.recipes import RECIPES, Recipe
from swmpo_ros.logs.fitness import shortcomings
from swmpo_ros.logs.steps import Steps
from swmpo_ros.modes.robot.training_logs import TrainingLogs
from swmpo_ros.support.storage import check_destination
from swmpo_ros.support.terminal import say, tell

# The robot's other settings limit driving, and play no part in training.
_RAMP_LIMITS = ("max_acceleration", "max_deceleration", "max_turn_acceleration")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_log(parser, several=True)
    add_output(parser, "MODEL", "The model folder. Only an earlier model is replaced.")
    add_seed(parser, "the model")
    parser.add_argument(
        "--controller",
        choices=tuple(RECIPES),
        default="swmpo",
        help="Start from this controller's settings. Default: swmpo.",
    )
    defaults = RECIPES["swmpo"]
    add_settings(parser, defaults.identification, "situations and modes")
    add_settings(parser, defaults.dynamics, "dynamics")
    add_settings(parser, defaults.robot, "the robot that made the logs", only=_RAMP_LIMITS)


def run(arguments: argparse.Namespace) -> None:
    """Train and save."""
    check_destination(arguments.output, KIND)
    base, chosen = RECIPES[arguments.controller], vars(arguments)
    recipe = Recipe(
        base.identification.overridden(chosen),
        base.dynamics.overridden(chosen),
        base.robot.overridden(chosen),
    )
    logs = TrainingLogs(read_and_tell(path, arguments).steps for path in arguments.log)
    # torch takes seconds to import, so bad input is refused first.
    from swmpo_ros.learning.pipeline import train

    tell(f"Finding situations and modes in {sum(map(len, logs))} steps")
    model = train(logs, recipe, arguments.seed, progress=True)
    names = {"logs": ", ".join(path.name for path in arguments.log)}
    save_model(arguments.output, replace(model, provenance=model.provenance | names))
    say(f"Saved {arguments.output}: {model.identification.modes} mode(s).")
    if model.ensemble and model.ensemble.modes and model.ensemble.slip:
        for mode, kind in enumerate(model.ensemble.slip.kinds):
            print(f"  Mode {mode} has a grip of {kind.grip:.1f} m/s^2.")
    if model.ensemble is None:
        print("No log has both commands and odometry, so it labels but cannot predict or drive.")
    elif problems := _disqualifying(logs):
        print("Record more before driving on it:", *problems, sep="\n  - ")


def _disqualifying(logs: TrainingLogs) -> list[str]:
    """Return why `swmpo inspect` would not call this driving good for training."""
    found = shortcomings(Steps.concatenate(logs), logs.command_delay)
    return [each.problem for each in found if each.disqualifies]
