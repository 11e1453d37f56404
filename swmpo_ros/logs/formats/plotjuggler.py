"""PlotJuggler's CSV exports, read back into the topics that they were made from.

A row is a message, `__time` is when it was recorded, and a column is named `/topic/field/x`.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.formats.cells import Cells
from swmpo_ros.logs.formats.recorded import Recorded
from swmpo_ros.logs.formats.table import Numbers
from swmpo_ros.support.arrays import Floats

_TIME = "__time"
# Some versions write `pose/pose` and `twist/twist` as the message has them, and some only once.
_COLUMN = re.compile(
    r"(?P<topic>.+?)/(?:(?:pose/){1,2}(?=position|orientation)|(?:twist/){0,2})"
    r"(?P<field>(?:position|orientation|linear|angular|angular_velocity|linear_acceleration)"
    r"/[xyzw]|header/stamp(?:/sec|/nanosec)?)"
)
_STAMP = {"header/stamp": 1.0, "header/stamp/sec": 1.0, "header/stamp/nanosec": 1e-9}
# To ROS, a stamp of zero means that there is none.
_EARLIEST_STAMP_S = 1e-9


def _vector(name: str, axes: str = "xyz") -> list[str]:
    return [f"{name}/{axis}" for axis in axes]


_PLACE = [*_vector("position"), *_vector("orientation", "xyzw")]
_COMMAND = ["linear/x", "angular/z"]
# Each type's numbers as `wire` decodes them; an empty name is a covariance, left at zero.
_FIELDS = {
    wire.ODOMETRY: [*_PLACE, *_vector("linear"), *_vector("angular")],
    wire.IMU: [*_vector("angular_velocity"), "", *_vector("linear_acceleration"), ""],
    wire.TWIST: _COMMAND,
    wire.TWIST_STAMPED: _COMMAND,
}


def is_export(names: Sequence[str]) -> bool:
    """Say whether a header is that of an export with odometry or an IMU in it."""
    kinds = {_kind(fields) for fields in _topics(names).values()}
    return _TIME in map(str.lower, names) and bool(kinds & {wire.ODOMETRY, wire.IMU})


def read_export(cells: Cells) -> Recorded:
    """Return the odometry, IMU and twist topics of an export."""
    time = [name.lower() for name in cells.names].index(_TIME)
    topics = {name: fields for name, fields in _topics(cells.names).items() if _kind(fields)}
    kept = sorted({time, *(index for fields in topics.values() for index in fields.values())})
    table, recorded = Numbers(cells, may_be_cut=True, kept=kept), Recorded(str(cells.path))
    recorded.notes += table.notes
    times = table.column(kept.index(time))
    order = np.argsort(times, kind="stable")
    for name, fields in topics.items():
        kind = _kind(fields)
        columns = {field: table.column(kept.index(index)) for field, index in fields.items()}
        blanks = {field: np.isnan(column) for field, column in columns.items()}
        silent = np.all([blanks[field] for field in _FIELDS[kind] if field in blanks], axis=0)
        rows = order[(np.isfinite(times) & ~silent)[order]]
        if len(rows):
            columns = {field: columns[field] for field in columns if not blanks[field].all()}
        if missing := [field for field in _FIELDS[kind] if field and field not in columns]:
            recorded.notes.append(f"{name} has no {', '.join(missing)}; that is taken as zero")
        message = {field: column[rows] for field, column in columns.items()}
        _add(recorded, name, kind, times[rows], message)
    return recorded


def _add(
    recorded: Recorded, name: str, kind: str, arrivals: Floats, fields: dict[str, Floats]
) -> None:
    zero = np.zeros(len(arrivals))
    stamps = sum((fields[part] * size for part, size in _STAMP.items() if part in fields), zero)
    if kind in (wire.ODOMETRY, wire.IMU) and not fields.keys() & _STAMP:
        stamps = np.where(arrivals == 0.0, _EARLIEST_STAMP_S, arrivals)
    topic = recorded.topic(name, kind, "cdr")
    topic.arrivals.frombytes(arrivals.tobytes())
    topic.stamps.frombytes(np.nan_to_num(stamps).tobytes())
    topic.numbers.frombytes(np.column_stack([fields.get(f, zero) for f in _FIELDS[kind]]).tobytes())
    topic.frames += [("", "")] * len(arrivals)


def _topics(names: Sequence[str]) -> dict[str, dict[str, int]]:
    """Return, by topic and field, the index of each column that may be used."""
    topics: dict[str, dict[str, int]] = defaultdict(dict)
    for index, name in enumerate(names):
        if found := _COLUMN.fullmatch(name.lower()):
            topics[name[: found.end("topic")]][found["field"]] = index
    return topics


def _kind(fields: dict[str, int]) -> str:
    """Return the type that a topic's fields show, or an empty text."""
    if "position/x" in fields:
        return wire.ODOMETRY if "linear/x" in fields else ""
    if fields.keys() & {"angular_velocity/z", "linear_acceleration/z"}:
        return wire.IMU
    if fields.keys() >= set(_COMMAND):
        return wire.TWIST_STAMPED if fields.keys() & _STAMP else wire.TWIST
    return ""
