"""What a log holds and what is wrong with it."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.correction import Correction
from swmpo_ros.logs.delay import estimate_command_delay
from swmpo_ros.logs.fitness import shortcomings
from swmpo_ros.logs.formats.recorded import Recorded, Topic
from swmpo_ros.logs.formats.topics import choose_topics
from swmpo_ros.logs.load import Log, align_bag, align_table, read_source
from swmpo_ros.logs.settings import DEFAULT_SETTINGS, LogSettings
from swmpo_ros.logs.steps import COLUMNS, DEFAULT_STEP_S
from swmpo_ros.support.arrays import Floats

# A silence beyond both of these is a pause.
_PAUSE_S, _PAUSE_INTERVALS = 1.0, 10.0


@dataclass
class TopicSummary:
    """A topic of a bag, or a column of a table."""

    name: str
    type: str
    count: int
    rate_hz: float | None
    longest_gap_s: float | None
    clock_offset_s: float | None = None
    """Median of header stamp minus the time of recording."""
    used_as: str | None = None


@dataclass
class Inspection:
    """The result of `swmpo inspect`; its fields are the keys of the JSON."""

    topics: list[TopicSummary]
    problems: list[str] = field(default_factory=list)
    corrections: list[str] = field(default_factory=list)
    """What was put right with no loss."""
    record: list[str] = field(default_factory=list)
    """What to record next time."""
    good_for_training: bool = False
    duration_s: float = 0.0
    """Without long pauses."""
    steps: int = 0
    channels: tuple[str, ...] = ()
    command_delay_s: float | None = None

    def take_notes(self, notes: list[str]) -> None:
        """Add each note to the corrections or to the problems."""
        for note in notes:
            (self.corrections if isinstance(note, Correction) else self.problems).append(note)


def inspect_log(
    path: Path, settings: LogSettings = DEFAULT_SETTINGS, columns: str = ""
) -> Inspection:
    """Describe a log. Only one that is empty or cannot be opened raises `InputError`."""
    source = read_source(path, columns)
    if isinstance(source, Recorded):
        result, notes = Inspection([_summary_of(topic) for topic in source.topics]), source.notes
    else:
        result, notes = Inspection(_column_summaries(source[0])), source[1]
    if not any(topic.count for topic in result.topics):
        raise InputError("; ".join([f"{path} is empty: it holds no messages", *notes]))
    try:
        if isinstance(source, Recorded):
            log = _aligned(source, result.topics, settings)
        else:
            log = align_table(*source, settings)
    except InputError as error:
        result.take_notes([str(error), *notes])
        return result
    result.steps, result.channels = len(log.steps), log.steps.channels()
    result.duration_s = round((len(log.steps) - 1) * DEFAULT_STEP_S, 3)
    result.command_delay_s = estimate_command_delay(log.steps)
    found = shortcomings(log.steps, result.command_delay_s)
    result.take_notes(log.notes + [each.problem for each in found])
    result.record = [each.advice for each in found]
    result.good_for_training = not any(each.disqualifies for each in found)
    return result


def _aligned(recorded: Recorded, summaries: list[TopicSummary], settings: LogSettings) -> Log:
    choice = choose_topics(recorded.topics, settings)
    roles = {"odometry": choice.odometry, "imu": choice.imu, "command": choice.command}
    for topic, summary in zip(recorded.topics, summaries, strict=True):
        summary.used_as = next((role for role, used in roles.items() if used is topic), None)
    return align_bag(recorded, choice, settings)


def _summary(name: str, kind: str, count: int, times: Floats) -> TopicSummary:
    intervals = np.diff(times[np.isfinite(times)])
    if not intervals.any():
        return TopicSummary(name, kind, count, None, None)
    # The rate while it runs: bursts would distort the median interval, and pauses the mean.
    running = intervals[intervals <= max(_PAUSE_S, _PAUSE_INTERVALS * float(np.median(intervals)))]
    rate = len(running) / running.sum() if running.any() else 1.0 / intervals.mean()
    return TopicSummary(name, kind, count, round(float(rate), 2), round(float(intervals.max()), 3))


def _summary_of(topic: Topic) -> TopicSummary:
    arrivals, stamps = np.frombuffer(topic.arrivals), np.frombuffer(topic.stamps)
    summary = _summary(topic.name, topic.kind, len(topic), np.sort(arrivals))
    if stamps.any():
        summary.clock_offset_s = round(float(np.median((stamps - arrivals)[stamps != 0])), 3) + 0.0
    return summary


def _column_summaries(samples: Floats) -> list[TopicSummary]:
    given = ~np.isnan(samples)
    return [
        _summary(name, "column", int(rows.sum()), np.sort(samples[rows, 0]))
        for name, rows in zip(COLUMNS, given.T, strict=True)
        if rows.any()
    ]
