"""`swmpo label`: the situation and mode at each step of a log."""

import argparse

import numpy as np

from swmpo_ros.cli.common.applying import add_model_and_log, model_and_log
from swmpo_ros.cli.common.tables import write_table
from swmpo_ros.modes.identifier import Identifier


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_model_and_log(parser, "OUT.csv")


def run(arguments: argparse.Namespace) -> None:
    """Label causally, as the live nodes would."""
    model, log = model_and_log(arguments)
    steps = log.steps
    labels = Identifier(model.identification).update(steps)
    names = ("situation", "symbol", "mode", "changepoint")
    columns = {"time": steps.time} | {name: getattr(labels, name) for name in names}
    if model.mode_names:
        titles = np.array([model.mode_name(mode) for mode in range(len(model.mode_names))])
        columns["mode_name"] = titles[labels.mode]
    write_table(arguments.output, columns)
    if unknown := int(labels.unknown.sum()):
        print(f"{unknown} of {len(steps)} steps are unlike any situation in the model.")
