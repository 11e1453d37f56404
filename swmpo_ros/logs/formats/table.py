"""Tables of numbers or of text."""

import math
from array import array
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats.cells import AMBIGUOUS, Cells, number
from swmpo_ros.support.arrays import Floats

MOST_ROWS = 5_000_000
MOST_CELLS = 100_000_000


def read_text_table(path: Path, required: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """Return the names, in lower case, and the rows of a table whose header has `required`."""
    cells = Cells(path, required)
    names = [name.lower() for name in cells.names]
    if missing := [name for name in required if name not in names]:
        raise InputError(f"{path} has no column {missing[0]}; it needs {', '.join(required)}")
    rows = []
    for line, row in cells:
        if tidy := cells.tidy(line, row):
            rows.append(tidy)
        if len(rows) > MOST_ROWS or len(rows) * len(names) > MOST_CELLS:
            raise _too_large(path)
    if cells.cut_off:
        raise InputError(f"{path} is cut off; copy it again")
    return names, rows


def read_numeric_table(path: Path) -> tuple[list[str], Floats]:
    """Return the names and the (rows, columns) values of the numeric columns; blanks are NaN."""
    table = Numbers(Cells(path), may_be_cut=False)
    if table.cut_off:
        raise InputError(f"{path} is cut off; copy it again")
    numeric = [column for column in table.numeric if table.names[column]]
    if not numeric:
        raise InputError(f"{path} has no numeric column")
    return [table.names[k] for k in numeric], np.column_stack([table.column(k) for k in numeric])


def _too_large(path: Path) -> InputError:
    return InputError(
        f"{path} is too large: the limits are {MOST_ROWS:,} rows and {MOST_CELLS:,} numbers; "
        "split it"
    )


class Numbers:
    """The cells of a file as numbers, with the first doubtful cell of each column."""

    def __init__(self, cells: Cells, may_be_cut: bool, kept: Sequence[int] = ()) -> None:
        """If the file `may_be_cut`, an unfinished last line is left out.

        If some columns are `kept`, the others cost no memory, and indices count the kept alone.
        """
        kept, written = kept or range(len(cells.names)), len(cells.names)
        self.names = [cells.names[k] for k in kept]
        self.units = [""] * len(self.names)
        """From a row of text right under the header."""
        self.cut_off = False
        self._path = cells.path
        self._texts: dict[int, tuple[int, str]] = {}
        self._ambiguous: dict[tuple[int, str], tuple[int, str]] = {}
        self._decimal_marks: set[str] = set()
        numbers, width, nan = array("d"), len(self.names), math.nan
        most = min(MOST_CELLS, MOST_ROWS * width)
        leading: list[list[str]] = []
        for line, row in cells:
            try:
                values = [float(cell) if (cell := row[k]) else nan for k in kept]
            except (ValueError, IndexError):
                values = []
            if values and len(row) >= written and any(row) and not any(row[written:]):
                numbers.fromlist(values)
            elif may_be_cut and len(row) < written and cells.is_unfinished(line):
                self.cut_off = True
            elif tidy := cells.tidy(line, row):
                own = [tidy[k] for k in kept]
                if numbers or written == 1 or any(map(_is_number, tidy)):
                    numbers.fromlist([self._read(cell, line, k) for k, cell in enumerate(own)])
                else:
                    leading.append(own)
            if len(numbers) + len(leading) * width > most:
                raise _too_large(cells.path)
        self.cut_off |= cells.cut_off
        self.values = np.frombuffer(numbers, dtype=np.float64).reshape(-1, width)
        if not len(self.values):
            raise InputError(f"{cells.path} has a header but no rows")
        self.numeric: list[int] = np.flatnonzero(~np.isnan(self.values).all(axis=0)).tolist()
        """The columns that hold a number."""
        self._take_leading(leading)

    @property
    def notes(self) -> list[str]:
        """What the user should know of a file that may be cut."""
        return ["the file is cut off; the whole rows before the cut are read"] * self.cut_off

    def column(self, index: int) -> Floats:
        """Return a column, which must hold nothing but numbers and blanks."""
        if index in self._texts:
            line, cell = self._texts[index]
            raise InputError(
                f"{self._path}, line {line}: {cell[:40]!r} in column {self.names[index]} is not "
                "a plain number; correct it or leave the cell blank"
            )
        # Other cells may show which mark stands for decimals. If none does, a point is trusted.
        marks = {".", ","} - (self._decimal_marks or {"."})
        if marks and (doubtful := self._ambiguous.get((index, marks.pop()))):
            line, cell = doubtful
            raise InputError(
                f"{self._path}, line {line}: the {cell[-4]!r} in {cell!r} may mark decimals or "
                "thousands; save the table with decimal points and no thousands separators"
            )
        return self.values[:, index]

    def _take_leading(self, rows: list[list[str]]) -> None:
        """Of the rows before the first number, tell units from data that has only blanks yet."""
        blank = 0
        for row in rows:
            if set(row) <= {"", "-"} or any(number(row[k]) is None for k in self.numeric):
                self.units = [cell.strip("()[]-") for cell in row]
            else:
                blank += 1
        if blank:
            self.values = np.pad(self.values, ((blank, 0), (0, 0)), constant_values=np.nan)

    def _read(self, cell: str, line: int, column: int) -> float:
        """Read a cell of a row that is not all plain numbers."""
        if not cell:
            return math.nan
        try:
            value: float | None = float(cell.replace(",", "."))  # The usual case, and quick.
        except ValueError:
            value = number(cell)
        if value is None:
            self._texts.setdefault(column, (line, cell))
            return math.nan
        mark = "," if "," in cell and cell.rfind(",") > cell.rfind(".") else "."
        if cell[-4:-3] == mark and AMBIGUOUS.fullmatch(cell):
            self._ambiguous.setdefault((column, mark), (line, cell))
        elif mark not in self._decimal_marks and cell.count(mark) == 1:
            self._decimal_marks.add(mark)
        return value


def _is_number(cell: str) -> bool:
    value = number(cell)
    return value is not None and not math.isnan(value)
