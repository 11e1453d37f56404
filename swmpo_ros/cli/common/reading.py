"""The logs that verbs read."""

import argparse
from pathlib import Path

from swmpo_ros.cli.common.options import add_settings
from swmpo_ros.logs.load import Log, read_log
from swmpo_ros.logs.settings import DEFAULT_SETTINGS
from swmpo_ros.support.terminal import tell


def add_log(parser: argparse.ArgumentParser, several: bool = False) -> None:
    """Add LOG, and the options for reading it."""
    text = "A ROS 2 bag, a ROS 1 bag or a table." + " Several may be given." * several
    parser.add_argument("log", type=Path, nargs="+" if several else None, metavar="LOG", help=text)
    add_settings(parser, DEFAULT_SETTINGS, "reading logs").add_argument(
        "--columns",
        default="",
        metavar="MAP",
        help="What a table's columns hold, as in 'time=stamp[ms], gz=-gyro[deg/s], left=wheel_l, "
        "right=wheel_r, radius=0.3, track=1.08'.",
    )


def read_and_tell(path: Path, arguments: argparse.Namespace, fixed_frame: str = "") -> Log:
    """Read a log with the verb's options, and tell the user what was corrected."""
    log = read_log(
        path, DEFAULT_SETTINGS.overridden(vars(arguments)), arguments.columns, fixed_frame
    )
    for note in log.notes:
        tell(f"{path}: {note}")
    return log
