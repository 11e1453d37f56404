"""The tables that verbs write."""

import csv
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from swmpo_ros.support.files import staged_text

# A spreadsheet would run a cell that begins with one of these.
_FORMULA_SIGNS = ("=", "+", "-", "@")


def write_table(path: Path, columns: Mapping[str, NDArray[Any]]) -> None:
    """Write columns as CSV, with times to the microsecond and whole numbers as such."""
    cells = [_cells(name, values) for name, values in columns.items()]
    with staged_text(path) as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(columns)
        writer.writerows(zip(*cells, strict=True))


def _cells(name: str, values: NDArray[Any]) -> Iterator[str]:
    if values.dtype.kind == "U":
        return ("'" * text.startswith(_FORMULA_SIGNS) + text for text in map(str, values))
    return map(("{:.6f}" if name == "time" else "{:.9g}").format, map(float, values))
