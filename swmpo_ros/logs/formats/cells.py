"""The header and rows of a delimited text file, as spreadsheets and other tools save it."""

import csv
import gzip
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from operator import itemgetter
from pathlib import Path

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats.limits import Allowance

LONGEST_LINE, MOST_LINES = 1_000_000, 12_000_000
FREE_BYTES, LARGEST_RATIO = 64 * 2**20, 200
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
"""A number whose one mark may stand before its decimals or after its thousands."""
# A number in brackets is an index, as in `axes[0]`.
_UNIT = re.compile(r"[(\[](?!\d[\d,; ]*[)\]])([^()\[\]]*)[)\]]$")
# PlotJuggler has written `covariance[4,4]` without quotes.
_INDEX_PAIR = re.compile(r"(\[\d+),(\d+\])")
# Thousands set apart by one mark, and then perhaps decimals after another.
_GROUPED = re.compile(r"([+-]?[1-9]\d{0,2}([,. '])\d{3}(?:\2\d{3})*)(?!\2)([.,]\d*)?")
_SEPARATORS = ",;\t| "
_HEAD_LINES, _HEAD_CHARACTERS = 200, 200_000
# Plain text, which may come through a pipe, is held to the other limits alone.
_UNPACKED = 2**60
_BLANKS = {"", "na", "n/a", "#n/a", "null", "none", "-"}


def number(cell: str) -> float | None:
    """Read a cell, with NaN for a blank and None for text."""
    cell = " ".join(cell.split()).replace("\N{MINUS SIGN}", "-")
    if cell.lower() in _BLANKS:
        return math.nan
    if (grouped := _GROUPED.fullmatch(cell)) and not AMBIGUOUS.fullmatch(cell):
        cell = grouped[1].replace(grouped[2], "") + (grouped[3] or "")
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return None


def split_unit(title: str) -> tuple[str, str]:
    """Return a column's name, and the unit in brackets after it or else an empty text."""
    unit = _UNIT.search(title)
    return (title[: unit.start()].strip(), unit[1].strip()) if unit else (title.strip(), "")


class Cells:
    """Iterates once over the line number and cells of each row under the header."""

    def __init__(self, path: Path, required: Sequence[str] = ()) -> None:
        """The header is the line with the `required` names, or else the one above the numbers."""
        self.path = path
        self.cut_off = False
        self._unfinished = 0
        self._lines = self._read_lines()
        head: list[str] = []
        for line in self._lines:
            head.append(line)
            if len(head) == _HEAD_LINES or (
                len(head) > 1 and sum(map(len, head)) > _HEAD_CHARACTERS
            ):
                break
        try:
            layout = _named_layout(head, required) or _numeric_layout(head)
        except csv.Error as error:
            raise InputError(f"{path} cannot be read as a table: {error}") from None
        if layout is None:
            wanted = f"with {', '.join(required)}" if required else "above rows of numbers"
            cause = f"has no header {wanted}" if "".join(head).strip() else "is empty"
            raise InputError(f"{path} {cause}")
        self.separator, self._first = layout
        self.names = _names(head[self._first], self.separator)
        self._head = head[self._first + 1 :]

    def __iter__(self) -> Iterator[tuple[int, list[str]]]:
        rows = _split(chain(self._head, self._lines), self.separator)
        try:
            yield from filter(itemgetter(1), enumerate(rows, start=self._first + 2))
        except csv.Error as error:
            raise InputError(f"{self.path} cannot be read as a table: {error}") from None

    def is_unfinished(self, line: int) -> bool:
        """Say whether a line is the last and has no line end."""
        return line == self._unfinished

    def tidy(self, line: int, row: list[str]) -> list[str] | None:
        """Return a row stripped and as wide as the header; None if it holds no data."""
        row, width = [cell.strip() for cell in row], len(self.names)
        if not any(row) or row[0].startswith("# ") or row[:width] == self.names:
            return None
        if any(row[width:]):
            raise InputError(
                f"{self.path}, line {line}: {len(row)} cells under {width} names; if commas mark "
                "decimals, save the table with semicolons or with decimal points"
            )
        return row[:width] + [""] * (width - len(row))

    def _read_lines(self) -> Iterator[str]:
        opener = gzip.open if self.path.suffix.lower() == ".gz" else open
        count, allowance = 0, Allowance(str(self.path), FREE_BYTES, LARGEST_RATIO, MOST_LINES)
        try:
            with opener(self.path, "rt", encoding="utf-8-sig", errors="replace") as file:
                allowance.admit(self.path.stat().st_size if opener is gzip.open else _UNPACKED)
                while line := file.readline(LONGEST_LINE).rstrip("\0"):
                    if len(line) == LONGEST_LINE or "\0" in line:
                        raise InputError(
                            f"{self.path} is neither a bag nor a table in UTF-8 text; "
                            "from a spreadsheet, save it as CSV UTF-8"
                        )
                    count += 1
                    allowance.count(1)
                    allowance.unpacked(len(line))
                    if line[-1] != "\n":
                        self._unfinished = count
                    yield line if line.strip(_SEPARATORS + "\n") else "\n"
        except EOFError:
            self.cut_off = True
        except (gzip.BadGzipFile, zlib.error) as error:
            raise InputError(f"{self.path} cannot be decompressed: {error}") from None
        except (FileNotFoundError, IsADirectoryError, PermissionError) as error:
            raise InputError(f"{self.path} cannot be opened: {error.strerror}") from None


def _split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (line.strip() for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _names(line: str, separator: str) -> list[str]:
    line = _INDEX_PAIR.sub(r"\1 \2", line) if separator == "," else line
    return [name.strip() for name in next(_split([line.lstrip("#% ")], separator), [])]


def _bare(title: str) -> str:
    return split_unit(title)[0].lower().lstrip("_#% ")


def _named_layout(head: list[str], required: Sequence[str]) -> tuple[str, int] | None:
    """Return the separator and index of the widest line that has the required names."""
    found = []
    for index, line in enumerate(head if required else []):
        for separator in _SEPARATORS:
            names = [_bare(name) for name in _names(line, separator)]
            prose = separator == " " and any(mark in line for mark in _SEPARATORS[:-1])
            if set(map(_bare, required)) <= set(names) and not prose:
                found.append((separator != " ", len(names), -index, separator))
    return (max(found)[3], -max(found)[2]) if found else None


def _numeric_layout(head: list[str]) -> tuple[str, int] | None:
    """Return the separator and index of the widest line of names that numbers follow."""
    found = []
    for separator in _SEPARATORS:
        header: tuple[int, int] | None = None
        for index, line in enumerate(head):
            cells = [cell for cell in _names(line, separator) if cell]
            numbers = sum(number(cell) is not None for cell in cells)
            if cells and not numbers:
                if header is None or len(cells) > header[0] or len(cells) == header[0] == 1:
                    header = (len(cells), index)
            elif numbers and header and line[0] != "#":
                # Prose above the header splits at its spaces into more words than there are names.
                fits = separator != " " or numbers == header[0]
                found.append((fits, header[0], numbers, -_SEPARATORS.index(separator), header[1]))
                if numbers > 1:
                    break
    return (_SEPARATORS[-max(found)[3]], max(found)[4]) if found else None
