"""Which column of a table holds what, and in which unit: by its name, or as `--columns` says."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats import measures
from swmpo_ros.logs.formats.cells import split_unit
from swmpo_ros.logs.steps import COLUMNS

QUATERNION = ("qx", "qy", "qz", "qw")
WHEEL_PAIRS = {("left", "right"): ("vx", "wz"), ("cmd_left", "cmd_right"): ("cmd_v", "cmd_w")}
"""Wheel speeds, and the columns that they give."""
_WHEELS = [name for pair in WHEEL_PAIRS for name in pair]
_MEASURES = {
    name: measure
    for names, measure in [
        (["time"], measures.TIME),
        (["x", "y", "z"], measures.LENGTH),
        (["roll", "pitch", "yaw"], measures.ANGLE),
        (["cmd_v", "vx", "vy", "vz"], measures.SPEED),
        (["cmd_w", "wx", "wy", "wz", "gx", "gy", "gz"], measures.TURN_RATE),
        (["ax", "ay", "az"], measures.ACCELERATION),
        (list(QUATERNION), measures.NUMBER),
        (_WHEELS, measures.TURN_RATE | measures.SPEED),
    ]
    for name in names
}
# Beyond these, a size is not in metres.
_SIZES_M = {"radius": (0.005, 2.0), "track": (0.05, 5.0)}
# Up to a comma or a line end, outside brackets.
_ENTRY = re.compile(r"(?:\[[^\[\]]*\]|\([^()]*\)|[^,\n])+")
_LONGEST_LIST = 400


@dataclass(frozen=True)
class Located:
    """A column of a table, and the factor that brings it to SI."""

    index: int
    factor: float


@dataclass(frozen=True)
class ColumnMap:
    """What `--columns` says."""

    sources: dict[str, str] = field(default_factory=dict)
    """By our name, the table's: perhaps after a minus, and perhaps before a unit."""
    sizes: dict[str, float] = field(default_factory=dict)
    """`radius` and `track`, in metres."""

    @staticmethod
    def parse(text: str) -> "ColumnMap":
        """Read entries such as `gz=-gyro[deg/s]`, `time[ms]` and `track=1.08`."""
        result = ColumnMap()
        for entry in filter(str.strip, _ENTRY.findall(text)):
            target, named, source = (part.strip() for part in entry.partition("="))
            name, unit = split_unit(target)
            name, source = name.lower(), (source if named else name) + (unit and f"[{unit}]")
            if name in result.sources or name in result.sizes:
                raise InputError(f"--columns gives {name} twice")
            if name in _SIZES_M:
                result.sizes[name] = _size(name, source)
            elif name in _MEASURES and source:
                result.sources[name] = source
            else:
                raise InputError(
                    f"--columns: {entry.strip()!r} is not NAME=COLUMN[UNIT], where NAME is one of "
                    f"{' '.join([*_MEASURES, *_SIZES_M])}"
                )
        result._check_companions()
        return result

    @property
    def time_title(self) -> str:
        """What the table calls its time."""
        return split_unit(self.sources.get("time", "time"))[0]

    def locate(self, titles: Sequence[str]) -> dict[str, Located]:
        """Find the mapped columns among the titles, and then those that bear our names."""
        found = {name: self._mapped(name, titles) for name in self.sources}
        taken = {column.index for column in found.values()}
        settled = {*found, *self._derived()}
        for index, title in enumerate(titles):
            bare, unit = split_unit(title)
            name = re.sub(r"[\s_-]", "", bare.lower()).replace("cmd", "cmd_")
            if name not in COLUMNS or name in settled or index in taken:
                continue
            if name in found:
                raise InputError(f"there are two columns named {name}; remove one")
            found[name] = Located(index, self._factor(name, title, unit))
        if "time" not in found:
            raise InputError(
                f'there is no time column; name it, as in --columns "time=stamp[ms]". The header '
                f"is {_listed(titles)}"
            )
        return found

    def _derived(self) -> list[str]:
        wheels = [gives for pair, gives in WHEEL_PAIRS.items() if pair[0] in self.sources]
        angles = ["roll", "pitch"] * ("qx" in self.sources) + ["yaw"] * ("qw" in self.sources)
        return [name for gives in wheels for name in gives] + angles

    def _check_companions(self) -> None:
        needs = {
            one: (other, "track")
            for left, right in WHEEL_PAIRS
            for one, other in ((left, right), (right, left))
        }
        needs_too = {"qx": QUATERNION, "qy": QUATERNION, "qz": ("qw",), "qw": ("qz",)}
        for name in self.sources:
            for other in needs.get(name) or needs_too.get(name, ()):
                if other not in self.sources and other not in self.sizes:
                    raise InputError(f"--columns gives {name}, so it must give {other} too")

    def _mapped(self, name: str, titles: Sequence[str]) -> Located:
        source = self.sources[name]
        sign = -1.0 if source.startswith("-") else 1.0
        source = source.removeprefix("-").strip()
        bare, unit = split_unit(source)
        # A whole title first, since what stands in its brackets may tell it from another.
        tests = (
            lambda title: title == source,
            lambda title: title == bare,
            lambda title: _plain(title) in (_plain(source), _plain(bare)),
            lambda title: _plain(split_unit(title)[0]) == _plain(bare),
        )
        for test in tests:
            matches = [index for index, title in enumerate(titles) if test(title)]
            if len(matches) > 1:
                raise InputError(f"there are several columns named {bare}; rename one")
            if matches:
                title = titles[matches[0]]
                factor = self._factor(name, title, unit or split_unit(title)[1])
                return Located(matches[0], sign * factor)
        raise InputError(f"--columns: there is no column {bare!r}. The header is {_listed(titles)}")

    def _factor(self, name: str, title: str, unit: str) -> float:
        factor = measures.in_si(unit, _MEASURES[name])
        if factor is None:
            raise InputError(
                f"column {title!r} cannot give {name} in {unit!r}; with --columns, state one of "
                f"{', '.join(_MEASURES[name])}"
            )
        if name not in _WHEELS or measures.usual_spelling(unit) in measures.SPEED:
            return factor
        if "radius" not in self.sizes:
            raise InputError(
                f"--columns must give the wheels' radius, or {name}={split_unit(title)[0]}[m/s] "
                "if that is the speed of the rim"
            )
        return factor * self.sizes["radius"]


NO_MAP = ColumnMap()


def _size(name: str, text: str) -> float:
    (low, high), (amount, unit) = _SIZES_M[name], split_unit(text)
    try:
        size = float(amount) * (measures.in_si(unit, measures.LENGTH) or 0.0)
    except ValueError:
        size = 0.0
    if not low <= size <= high:
        raise InputError(f"--columns: {name} must be within {low:g} to {high:g} m, not {text!r}")
    return size


def _plain(title: str) -> str:
    return re.sub(r"[\s_]+", " ", title).strip(" /%#").casefold()


def _listed(titles: Sequence[str]) -> str:
    return repr(", ".join(titles)[:_LONGEST_LIST])
