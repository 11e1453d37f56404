"""`swmpo changepoints`: where any numeric table changes its level, trend or noise."""

import argparse
import json
from pathlib import Path

from swmpo_ros.cli.common.options import add_json
from swmpo_ros.logs.formats.cells import split_unit
from swmpo_ros.logs.formats.table import read_numeric_table
from swmpo_ros.situations.segmentation import find_changepoints
from swmpo_ros.support.terminal import tell

_CLOCKS = {"time", "t", "timestamp", "stamp", "date", "index"}


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    parser.add_argument("table", type=Path, metavar="TABLE.csv", help="A table with a header.")
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    """Print the 0-based row at which each new segment begins."""
    names, values = read_numeric_table(arguments.table)
    # A column named like a clock is one only if it never falls; "T" may be a temperature.
    clock = [
        split_unit(name)[0].lower() in _CLOCKS and not (column[1:] < column[:-1]).any()
        for name, column in zip(names, values.T, strict=True)
    ]
    read = [index for index in range(len(names)) if not clock[index] or all(clock)]
    changes = find_changepoints(values[:, read])
    columns = [names[index] for index in read]
    if arguments.json:
        print(json.dumps({"changepoints": changes, "rows": len(values), "columns": columns}))
        return
    tell(f"Read the column(s) {', '.join(columns)}.")
    if changes:
        print(f"New segments begin at these of {len(values)} rows, counted from 0:")
        print(*changes, sep="\n")
    else:
        print(f"No change in {len(values)} rows.")
