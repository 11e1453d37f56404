"""Command-line options made from settings."""

import argparse
from collections.abc import Container
from pathlib import Path

from swmpo_ros.support.settings import Settings


def add_settings(
    parser: argparse.ArgumentParser, defaults: Settings, title: str, only: Container[str] = ()
) -> argparse._ArgumentGroup:
    """Add an option per setting. Read them back with `defaults.overridden(vars(arguments))`."""
    group = parser.add_argument_group(title)
    for name, declaration in defaults.declarations():
        if only and name not in only:
            continue
        default = getattr(defaults, name)
        shown = f"{default} {declaration.unit}".strip()
        text = declaration.description + (f" Default: {shown}." if shown else "")
        option, text = f"--{name.replace('_', '-')}", text.replace("%", "%%")
        if isinstance(default, bool):
            group.add_argument(option, action=argparse.BooleanOptionalAction, help=text)
        elif declaration.choices:
            group.add_argument(option, choices=declaration.choices, help=text)
        else:
            metavar = "TEXT" if isinstance(default, str) else "N"
            group.add_argument(option, type=type(default), metavar=metavar, help=text)
    return group


def add_output(parser: argparse.ArgumentParser, metavar: str, text: str) -> None:
    """Add the required `-o`."""
    parser.add_argument("-o", "--output", type=Path, required=True, metavar=metavar, help=text)


def add_seed(parser: argparse.ArgumentParser, fixed: str) -> None:
    """Add `--seed`, which fixes what is named."""
    text = f"Fixes {fixed}. Default: 0."
    parser.add_argument("--seed", type=natural, default=0, metavar="S", help=text)


def add_json(parser: argparse.ArgumentParser) -> None:
    """Add `--json`."""
    parser.add_argument("--json", action="store_true", help="Print the result as JSON.")


def natural(text: str) -> int:
    """Parse a seed or a count: a whole number from 0 to 2**32 - 1."""
    number = int(text)
    if not 0 <= number < 2**32:
        raise argparse.ArgumentTypeError(f"{text} is not within 0 to {2**32 - 1}")
    return number


def add_workers(parser: argparse.ArgumentParser) -> None:
    """Add `--workers` and `--ray`, to be passed to `workers.spread`."""
    parser.add_argument(
        "--workers", type=int, default=1, metavar="N", help="Local processes. Default: 1."
    )
    parser.add_argument("--ray", metavar="ADDRESS", help="Use this Ray cluster instead.")
