"""`swmpo report`: one self-contained page on how a model explains a log."""

import argparse

from swmpo_ros.cli.common.applying import add_model_and_log, model_and_log
from swmpo_ros.cli.common.progress import steps_bar
from swmpo_ros.errors import InputError
from swmpo_ros.support.files import staged

MAX_CLOSE_UPS = 20


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_model_and_log(parser, "OUT.html")
    parser.add_argument(
        "--at",
        type=float,
        action="append",
        default=[],
        metavar="SECONDS",
        help="Enlarge the minute around this time since the log began; may be repeated. "
        "Default: the minute with the most changepoints.",
    )


def run(arguments: argparse.Namespace) -> None:
    """Write the page."""
    if len(arguments.at) > MAX_CLOSE_UPS:
        raise InputError(f"--at may be given at most {MAX_CLOSE_UPS} times")
    model, log = model_and_log(arguments)
    seconds = len(log.steps) * model.step
    if not all(0.0 <= time <= seconds for time in arguments.at):
        raise InputError(f"--at counts from the log's start, so must be within 0 to {seconds:g} s")
    # matplotlib is slow to import, so bad input is refused first.
    from swmpo_ros.report.log_page import log_page

    names = arguments.model.resolve().name, arguments.log.resolve().name
    with steps_bar("judging", len(log.steps)) as advance:
        page = log_page(model, log, *names, arguments.at, advance)
    with staged(arguments.output) as draft:
        draft.write_bytes(page)
