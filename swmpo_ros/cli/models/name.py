"""`swmpo name`: the user's names for a model's modes."""

import argparse
from dataclasses import replace

from swmpo_ros.cli.common.applying import add_model
from swmpo_ros.cli.models.saying import say_modes
from swmpo_ros.dynamics.model import LONGEST_NAME, fault_in_names
from swmpo_ros.errors import InputError
from swmpo_ros.learning.model_folder import load_model, save_model


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_model(parser)
    parser.add_argument(
        "names",
        nargs="*",
        metavar="N=NAME",
        help=f"A mode's number and up to {LONGEST_NAME} characters, as in 1=ice; any number of "
        "these. N= takes a name away. With none, the modes are only listed.",
    )


def run(arguments: argparse.Namespace) -> None:
    """Change the model in place: all of the names, or none."""
    model = load_model(arguments.model)
    numbers, given = [*map(str, range(model.identification.modes))], {}
    for pair in arguments.names:
        number, equals, name = map(str.strip, pair.partition("="))
        if not equals:
            raise InputError(f"{pair!r} is not a number and a name, as in 1=ice or '1=wet grass'")
        if number not in numbers:
            raise InputError(f"the model has no mode {number!r}, only {', '.join(numbers)}")
        if number in given:
            raise InputError(f"mode {number} is named twice")
        given[number] = name
    if given:
        earlier = dict(zip(numbers, model.mode_names, strict=False))
        names = tuple((earlier | given).get(number, "") for number in numbers)
        if fault := fault_in_names(names):
            raise InputError(fault)
        model = replace(model, mode_names=names if any(names) else ())
        save_model(arguments.model, model)
    say_modes(model)
