"""What the verbs that apply a model to a log share."""

import argparse
from pathlib import Path

from swmpo_ros.cli.common.options import add_output
from swmpo_ros.cli.common.outputs import check_output_file
from swmpo_ros.cli.common.reading import add_log, read_and_tell
from swmpo_ros.dynamics.model import Model
from swmpo_ros.learning.model_folder import load_model
from swmpo_ros.learning.stated import left_unset
from swmpo_ros.logs.load import Log


def add_model(parser: argparse.ArgumentParser) -> None:
    """Add MODEL."""
    parser.add_argument("model", type=Path, metavar="MODEL", help="A model folder.")


def take_stated(arguments: argparse.Namespace, model: Model) -> None:
    """Fill in those of the verb's options that were left out, and that training was given."""
    given = {name for name, value in vars(arguments).items() if value is not None}
    left = left_unset(model.stated, given)
    vars(arguments).update({name: value for name, value in left.items() if name in arguments})


def add_model_and_log(parser: argparse.ArgumentParser, output: str) -> None:
    """Add MODEL, LOG and the output file."""
    add_model(parser)
    add_log(parser)
    add_output(parser, output, "The file to write.")


def model_and_log(arguments: argparse.Namespace) -> tuple[Model, Log]:
    """Load what `add_model_and_log` asked for."""
    check_output_file(arguments.output, [arguments.log, arguments.model])
    model = load_model(arguments.model)
    take_stated(arguments, model)
    log = read_and_tell(arguments.log, arguments)
    model.check_channels(log.steps.channels())
    return model, log
