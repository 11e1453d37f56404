"""A log, whatever its format, as steps."""

from array import array
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from swmpo_ros.errors import InputError
from swmpo_ros.logs.aligner import Aligner
from swmpo_ros.logs.formats.bags import is_bag, read_bag
from swmpo_ros.logs.formats.cells import Cells
from swmpo_ros.logs.formats.columns import ColumnMap
from swmpo_ros.logs.formats.ordering import arrival_order, in_time_order
from swmpo_ros.logs.formats.plotjuggler import is_export, read_export
from swmpo_ros.logs.formats.recorded import Recorded, Topic
from swmpo_ros.logs.formats.samples import samples_of
from swmpo_ros.logs.formats.stalls import unstamped_without_stalls, without_stalls
from swmpo_ros.logs.formats.topics import Choice, choose_topics
from swmpo_ros.logs.formats.wire import Frames
from swmpo_ros.logs.localisation import anchors_of
from swmpo_ros.logs.mounts import IDENTITY, Mount
from swmpo_ros.logs.settings import DEFAULT_SETTINGS, LogSettings
from swmpo_ros.logs.steps import COLUMNS, POSE_AT, Steps
from swmpo_ros.logs.stream.messages import MessageStream
from swmpo_ros.logs.stream.timeline import LONGEST_GAP_S, Timeline
from swmpo_ros.logs.units.check import check_units
from swmpo_ros.support.arrays import Floats, Ints

LONGEST_LOG_S = 24 * 3600.0
SLOWEST_RATE_HZ, FASTEST_RATE_HZ = 1.0, 20_000.0
_BLOCK = 20_000
_TIME_COLUMN = "the time column"


@dataclass(frozen=True)
class Log:
    """The steps of a log, and what was dropped or corrected on the way."""

    steps: Steps
    notes: list[str]
    anchors: Floats | None = None
    """As `anchors_of` gives them, if a fixed frame was asked for."""
    level: Mount = IDENTITY
    """The pose of the steps' level frame in the odometry's own."""


def read_log(
    path: Path, settings: LogSettings = DEFAULT_SETTINGS, columns: str = "", fixed_frame: str = ""
) -> Log:
    """Read a bag or a table, or raise `InputError`. The input is never written to.

    `columns` maps those of a table, as `--columns` does. A `fixed_frame` is sought on tf.
    """
    source = read_source(path, columns, moves=bool(fixed_frame))
    try:
        if isinstance(source, Recorded):
            return align_bag(source, choose_topics(source.topics, settings), settings, fixed_frame)
        return align_table(*source, settings)
    except InputError as error:
        lost = "".join(f"; {note}" for note in source.notes) if isinstance(source, Recorded) else ""
        raise InputError(f"{path}: {error}{lost}") from None


def read_source(
    path: Path, columns: str = "", moves: bool = False
) -> Recorded | tuple[Floats, list[str]]:
    """Return the topics of a bag or of PlotJuggler's export, or a table's rows and notes."""
    mapping = ColumnMap.parse(columns)
    if not path.exists():
        raise InputError(f"{path} does not exist")
    if is_bag(path):
        return read_bag(path, moves)
    cells = Cells(path, required=[mapping.time_title])
    if is_export(cells.names) and not mapping.sources:
        return read_export(cells)
    return samples_of(cells, mapping)


def align_table(samples: Floats, notes: list[str], settings: LogSettings) -> Log:
    """Turn (k, 21) rows into steps."""
    if np.isnan(samples[:, POSE_AT.start :]).all():
        measured = " ".join(COLUMNS[POSE_AT.start :])
        raise InputError(
            f"no measurements: a table needs some of {measured}; map other names with --columns"
        )
    samples, ordering = in_time_order(samples)
    _check_times(samples[:, 0], _TIME_COLUMN)
    aligner = Aligner(settings=settings)
    aligner.timeline.unscreened = array("d") if settings.check_units else None
    parts = [aligner.push(samples), aligner.flush()]
    return _finished(parts, aligner.timeline, notes + ordering + aligner.notes)


def align_bag(
    recorded: Recorded, choice: Choice, settings: LogSettings, fixed_frame: str = ""
) -> Log:
    """Play the chosen topics, in order of arrival, through the stream that live nodes use."""
    lead = choice.odometry or choice.imu
    if lead:
        stamps = np.frombuffer(lead.stamps)
        if not stamps.any():
            raise InputError(f"every message on {lead.name} is stamped zero; fix its publisher")
        _check_times(stamps[stamps != 0], f"the stamps on {lead.name}")
    stream = MessageStream(
        settings=settings, has_commands=bool(choice.command), has_odometry=bool(choice.odometry)
    )
    stream.timeline.unscreened = array("d") if settings.check_units else None
    # Static transforms hold for all time, whenever the recorder came to subscribe.
    for topic in recorded.topics:
        for _, frames, values in topic.transforms:
            stream.add_transform(frames, values)
    roles = [
        (choice.command, stream.add_command),
        (choice.imu, stream.add_imu),
        (choice.odometry, stream.add_odometry),
    ]
    topics = [topic for topic, _ in roles if topic]
    adders = [add for topic, add in roles if topic]
    arrivals = _timely_arrivals(topics)
    sources, rows = arrival_order(arrivals)
    parts = []
    for start in range(0, len(rows), _BLOCK):
        source, row = sources[start : start + _BLOCK], rows[start : start + _BLOCK]
        feeds = [_messages(topic, arrivals[k], row[source == k]) for k, topic in enumerate(topics)]
        for k in source.tolist():
            adders[k](*next(feeds[k]))
        parts.append(stream.take())
    log = _finished(parts, stream.timeline, recorded.notes + choice.notes + stream.notes)
    if not (fixed_frame and choice.odometry):
        return log
    anchors = anchors_of(recorded, choice.odometry, log.steps.time, log.level, fixed_frame)
    return replace(log, anchors=anchors)


def _timely_arrivals(topics: list[Topic]) -> list[Floats]:
    """Undo the recorder's stalls. The last topic is the one that steps follow."""
    recorded = [(np.frombuffer(topic.arrivals), np.frombuffer(topic.stamps)) for topic in topics]
    timely = [without_stalls(arrivals, stamps) for arrivals, stamps in recorded]
    for index, (arrivals, stamps) in enumerate(recorded):
        if not stamps.any():
            timely[index] = unstamped_without_stalls(arrivals, recorded[-1][0], timely[-1])
    return timely


def _messages(
    topic: Topic, arrivals: Floats, rows: Ints
) -> Iterator[tuple[float, float, list[float], Frames]]:
    return zip(
        np.frombuffer(topic.stamps)[rows].tolist(),
        arrivals[rows].tolist(),
        topic.values()[rows].tolist(),
        [topic.frames[row] for row in rows.tolist()],
        strict=True,
    )


def _check_times(times: Floats, name: str) -> None:
    intervals = np.diff(times[np.isfinite(times)])
    forward = intervals[intervals > 0]
    if not len(forward):
        raise InputError(f"too short: time never advances in {name}")
    if not 1.0 / FASTEST_RATE_HZ <= np.median(forward) <= 1.01 / SLOWEST_RATE_HZ:
        raise InputError(
            f"time advances by {np.median(forward):.3g} a sample in {name}; it must be in "
            f"seconds, with {SLOWEST_RATE_HZ:g} to {FASTEST_RATE_HZ:g} samples a second"
            + ', or its unit stated, as in --columns "time[ms]"'
            * (name == _TIME_COLUMN)
        )
    if forward[forward <= LONGEST_GAP_S].sum() > LONGEST_LOG_S:
        raise InputError(
            f"the log is longer than {LONGEST_LOG_S / 3600:g} hours without its pauses; "
            "check that its time is in seconds, or split it"
        )


def _finished(parts: list[Steps], timeline: Timeline, notes: list[str]) -> Log:
    steps = Steps.concatenate(parts)
    check_units(steps, timeline)
    if not steps.linked.any():
        causes = "".join(f"; {note}" for note in notes)
        raise InputError(f"too short: no two successive steps hold sound measurements{causes}")
    return Log(steps, notes, level=timeline.motion.world.inverse())
