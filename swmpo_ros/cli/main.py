"""Entry point. A verb is a module with `configure(parser)` and `run(arguments)`."""

import argparse
import importlib
import sys
from collections.abc import Sequence
from types import ModuleType

from swmpo_ros.support.programs import run_program

VERBS = {
    "inspect": "say what logs hold and whether they are good for training",
    "train": "learn a model from logs, or add logs to one",
    "evaluate": "say whether a model is fit to drive the robot in some logs",
    "name": "name a model's modes",
    "label": "name the situation and mode at each step of a log",
    "predict": "predict motion from each step of a log",
    "changepoints": "find the changes in any numeric table",
    "report": "write a page on how a model explains a log",
    "rehearse": "drive a route with the model as the robot, on each of its modes",
    "map": "make a terrain map and a speed mask from logs",
    "review": "write a page on how a drive went, from its bag",
    "collect": "explore in Gazebo and record a bag",
    "drive": "drive a route in Gazebo, in lock step",
    "learn": "learn from scratch by driving in Gazebo",
    "demo": "drive the patchwork route through the ROS nodes and Gazebo",
    "up": "start the robot's nodes",
    "vsa": "train, evaluate and roll out an FHRR world model",
}
_IN_MODELS = ("train", "evaluate", "name", "label", "predict", "report", "map")


def module_of(verb: str) -> ModuleType:
    """Import a verb."""
    folder = "swmpo_ros.cli.models" if verb in _IN_MODELS else "swmpo_ros.cli"
    return importlib.import_module(f"{folder}.{verb}")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one verb and return the exit status."""
    words = list(sys.argv[1:] if argv is None else argv)
    return run_program("swmpo", lambda: _dispatch(words))


def _dispatch(words: list[str]) -> int | None:
    parser = argparse.ArgumentParser(prog="swmpo", description="Situation-aware robot control.")
    verbs = parser.add_subparsers(required=True, metavar="VERB")
    for name, summary in VERBS.items():
        subparser = verbs.add_parser(name, help=summary, description=summary)
        # Importing only the chosen verb keeps start-up quick.
        if words[:1] == [name]:
            verb = module_of(name)
            verb.configure(subparser)
            subparser.set_defaults(run=verb.run)
    if not words:
        parser.exit(2, parser.format_help())
    arguments = parser.parse_args(words)
    return arguments.run(arguments)
