"""A table log as rows of our own columns, some of them worked out from others."""

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.correction import Correction
from swmpo_ros.logs.formats.cells import Cells
from swmpo_ros.logs.formats.columns import NO_MAP, QUATERNION, WHEEL_PAIRS, ColumnMap, Located
from swmpo_ros.logs.formats.table import Numbers
from swmpo_ros.logs.mounts import euler_angles
from swmpo_ros.logs.steps import COLUMNS
from swmpo_ros.support.arrays import Floats

_LONGEST_NOTE = 200


def samples_of(cells: Cells, columns: ColumnMap = NO_MAP) -> tuple[Floats, list[str]]:
    """Return a table log as (k, 21) rows of `COLUMNS`, and notes on it."""
    # Only a row of units, which is yet to be read, can say whether wheels need a radius.
    early = ColumnMap(columns.sources, {"radius": 1.0} | columns.sizes)
    used = sorted({each.index for each in _located(cells, early, cells.names).values()})
    table = Numbers(cells, may_be_cut=True, kept=used)
    titles = list(cells.names)
    for index, unit in zip(used, table.units, strict=True):
        titles[index] += f" ({unit})" if unit else ""
    values = {
        name: table.column(used.index(column.index)) * column.factor
        for name, column in _located(cells, columns, titles).items()
    }
    values = _angles(values) | _speeds(values, columns) | values
    samples = np.full((len(table.values), len(COLUMNS)), np.nan)
    for name in values.keys() & COLUMNS:
        samples[:, COLUMNS.index(name)] = values[name]
    ignored = ", ".join(title for index, title in enumerate(titles) if title and index not in used)
    notes: list[str] = [Correction(f"ignored the column(s) {ignored[:_LONGEST_NOTE]}")]
    return samples, notes * bool(ignored) + table.notes


def _located(cells: Cells, columns: ColumnMap, titles: list[str]) -> dict[str, Located]:
    try:
        return columns.locate(titles)
    except InputError as error:
        raise InputError(f"{cells.path}: {error}") from None


def _angles(values: dict[str, Floats]) -> dict[str, Floats]:
    if "qw" not in values:
        return {}
    zero = np.zeros(len(values["qw"]))
    parts = np.column_stack([values.get(name, zero) for name in QUATERNION])
    angles, given = np.full((len(parts), 3), np.nan), np.isfinite(parts).all(axis=1)
    angles[given] = np.reshape([euler_angles(*row) for row in parts[given].tolist()], (-1, 3))
    tilt = {"roll": angles[:, 0], "pitch": angles[:, 1]} if "qx" in values else {}
    return tilt | {"yaw": angles[:, 2]}


def _speeds(values: dict[str, Floats], columns: ColumnMap) -> dict[str, Floats]:
    """Return the speed and turn rate of a differential drive, from the speeds of its rims."""
    result = {}
    for pair, (speed, turn_rate) in WHEEL_PAIRS.items():
        if pair[0] in values:
            # Each wheel may report in rows of its own.
            left, right = (_held(values[name], values["time"]) for name in pair)
            silent = np.isnan(values[pair[0]]) & np.isnan(values[pair[1]])
            result[speed] = np.where(silent, np.nan, (left + right) / 2)
            result[turn_rate] = np.where(silent, np.nan, (right - left) / columns.sizes["track"])
    return result


def _held(column: Floats, time: Floats) -> Floats:
    """Fill each blank with the latest value before it."""
    order = np.argsort(time, kind="stable")
    latest = np.maximum.accumulate(np.arange(len(order)) * ~np.isnan(column[order]))
    result = np.empty_like(column)
    result[order] = column[order[latest]]
    return result
