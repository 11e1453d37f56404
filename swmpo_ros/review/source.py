"""A log with its other topics, all on one clock that starts with the first step."""

from array import array
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats.bags import is_bag, read_into
from swmpo_ros.logs.formats.recorded import Recorded, Topic
from swmpo_ros.logs.formats.topics import Choice, choose_topics
from swmpo_ros.logs.formats.wire import ODOMETRY
from swmpo_ros.logs.load import Log, align_bag, align_table, read_source
from swmpo_ros.logs.settings import LogSettings
from swmpo_ros.logs.steps import DEFAULT_STEP_S
from swmpo_ros.nodes.settings import NodeSettings
from swmpo_ros.review.listening import Heard, Listener, Said
from swmpo_ros.support.arrays import Floats

# Stamps that go back by this much, or outrun the recorder's clock by it, have jumped.
_JUMP_S = 1.0
_LEAST_ADVANCE_S = 1e-3
_NO_ODOMETRY = "it has no odometry, so there is no drive to review"


@dataclass(frozen=True)
class Source:
    """A table has only its `log`."""

    log: Log
    recorded: Recorded | None = None
    choice: Choice | None = None
    heard: dict[str, Heard] = field(default_factory=dict)
    """By role, where the bag has messages for it."""
    topic_names: dict[str, str] = field(default_factory=dict)
    """By role."""

    @property
    def odometry(self) -> Topic | None:
        """The topic that the steps follow."""
        return self.choice.odometry if self.choice else None

    @cached_property
    def time(self) -> Floats:
        """Of each step."""
        advances = np.diff(self.log.steps.time, prepend=self.log.steps.time[0])
        return np.cumsum(np.where(advances < 0.0, DEFAULT_STEP_S, advances))

    def when(self, arrivals: "Floats | array[float] | list[float]") -> Floats:
        """Return the times of messages, given when they were recorded."""
        recorded, offsets = self._offsets
        return np.asarray(arrivals) + np.interp(arrivals, recorded, offsets)

    def statuses(self, role: str) -> list[Said]:
        """Return a topic's statuses. Those from before the first step are at time zero."""
        said = self.heard[role].statuses if role in self.heard else []
        times = self.when([each.time for each in said]).clip(min=0.0)
        times = np.maximum.accumulate(times)
        return [each._replace(time=time) for each, time in zip(said, times.tolist(), strict=True)]

    def latest(self, times: Floats, values: Floats, within: float = np.inf) -> Floats:
        """Return at each step the latest of some values, or NaN if none is this recent."""
        order = np.argsort(times, kind="stable")
        rows = np.searchsorted(times[order], self.time, "right")
        ages = self.time - np.append(-np.inf, times[order])[rows]
        return np.where(ages <= within, np.append(np.nan, values[order])[rows], np.nan)

    @cached_property
    def _offsets(self) -> tuple[Floats, Floats]:
        if self.odometry is None:
            return np.zeros(1), np.zeros(1)
        stamps, arrivals = _stamped(self.odometry)
        return np.maximum.accumulate(arrivals), stamps - arrivals - self.log.steps.time[0]


def open_source(
    path: Path,
    settings: LogSettings,
    topics: NodeSettings,
    columns: str = "",
    on_records: Callable[[int], object] = lambda _: None,
) -> Source:
    """Read a log. One whose sensors disagree is not refused, since that may be what went wrong."""
    content: Recorded | tuple[Floats, list[str]]
    if path.exists() and is_bag(path):
        content = read_into(Listener(str(path), topics, on_records), path)
    else:
        content = read_source(path, columns)
    try:
        source = _aligned(content, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    if "vx" not in source.log.steps.channels():
        raise InputError(f"{path}: {_NO_ODOMETRY}")
    return source


def _aligned(content: Recorded | tuple[Floats, list[str]], settings: LogSettings) -> Source:
    if not isinstance(content, Recorded):
        return Source(_tolerating(lambda given: align_table(*content, given), settings))
    if not any(topic.kind == ODOMETRY and topic.stamps for topic in content.topics):
        raise InputError("; ".join([_NO_ODOMETRY, *content.notes]))
    choice = choose_topics(content.topics, replace(settings, imu_topic="none"))
    assert choice.odometry is not None
    jumps = _straighten(choice.odometry)
    content.notes += [f"the odometry's clock jumps {jumps} time(s); time here runs on"] * (
        jumps > 0
    )
    log = _tolerating(lambda given: align_bag(content, choice, given), settings)
    heard, names = {}, {}
    for role, found in content.heard.items() if isinstance(content, Listener) else ():
        spoken = [name for name, each in found.items() if each.times or each.statuses or each.plans]
        spoken += [name for name, each in found.items() if each.warnings]
        if spoken:
            names[role] = nearest_name(spoken, choice.odometry.name)
            heard[role] = found[names[role]]
    return Source(log, content, choice, heard, names)


def nearest_name(names: list[str], odometry: str) -> str:
    """Return the topic that shares most namespaces with the odometry's, and then the shortest."""

    def remoteness(name: str) -> tuple[int, int]:
        pairs = zip(name.split("/"), odometry.split("/"), strict=False)
        return -int(np.cumprod([ours == theirs for ours, theirs in pairs]).sum()), len(name)

    return min(names, key=remoteness)


def _tolerating(align: Callable[[LogSettings], Log], settings: LogSettings) -> Log:
    try:
        return align(settings)
    except InputError as error:
        log = align(replace(settings, check_units=False))
        return replace(log, notes=[str(error).partition(". Convert")[0], *log.notes])


def _stamped(topic: Topic) -> tuple[Floats, Floats]:
    stamps = np.frombuffer(topic.stamps)
    return stamps[stamps != 0.0], np.frombuffer(topic.arrivals)[stamps != 0.0]


def _straighten(odometry: Topic) -> int:
    """Take the jumps out of a topic's stamps, in place, and return how many there were."""
    stamps, arrivals = _stamped(odometry)
    advances, waits = np.diff(stamps), np.diff(arrivals)
    jumped = (advances < -_JUMP_S) | (advances > waits + _JUMP_S)
    shifts = np.where(jumped, np.maximum(waits, _LEAST_ADVANCE_S) - advances, 0.0)
    whole = np.frombuffer(odometry.stamps)
    whole[np.flatnonzero(whole)[1:]] += np.cumsum(shifts)
    return int(jumped.sum())
