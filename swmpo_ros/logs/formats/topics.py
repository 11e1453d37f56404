"""Choosing the odometry, IMU and command topics of a bag."""

import re
from dataclasses import dataclass

from swmpo_ros.errors import InputError
from swmpo_ros.logs.correction import Correction
from swmpo_ros.logs.formats import wire
from swmpo_ros.logs.formats.recorded import Topic
from swmpo_ros.logs.settings import LogSettings

# What a base's driver obeys after any mux, the last in the chain first: ours, Clearpath's,
# ros2_control's and twist_mux's.
_APPLIED = (
    r"cmd_vel_applied$",
    r"platform/cmd_vel(_unstamped)?$",
    r"(controller|_cont)/cmd_vel(_unstamped)?$",
    r"cmd_vel_out$",
)
# Nav2, and our safety node, pass these on to cmd_vel.
_UPSTREAM = ("_nav", "_smoothed", "_planned")
_COMMAND_WORDS = re.compile(r"cmd|command|teleop|joy|nav_vel|key_vel|setpoint", re.IGNORECASE)


@dataclass(frozen=True)
class Choice:
    """The topics to read, and what the user should know about the choice."""

    odometry: Topic | None
    imu: Topic | None
    command: Topic | None
    notes: list[str]


def choose_topics(topics: list[Topic], settings: LogSettings) -> Choice:
    """Pick a topic for each role, or raise `InputError` with the candidates."""
    notes: list[str] = []
    odometry = _named(topics, (wire.ODOMETRY,), settings.odometry_topic, "odometry")
    imus = _named(topics, (wire.IMU,), settings.imu_topic, "imu")
    commands = _named(topics, (wire.TWIST, wire.TWIST_STAMPED), settings.command_topic, "command")
    if not odometry and not imus:
        raise InputError(_why_nothing(topics))
    foreign = _of_other_robots(topics, odometry[0]) if len(odometry) == 1 else set()
    if not settings.imu_topic:
        imus = _without_raw_copies([topic for topic in imus if topic.name not in foreign], notes)
    if not settings.command_topic:
        commands = _obeyed([topic for topic in commands if topic.name not in foreign], notes)
    roles = {"odometry": odometry, "imu": imus, "command": commands}
    rivals = [
        f"several {role} topics ({_listed(found)}): choose one with --{role}-topic"
        for role, found in roles.items()
        if len(found) > 1
    ]
    if rivals:
        raise InputError("the bag has " + "; and ".join(rivals))
    first = [found[0] if found else None for found in roles.values()]
    return Choice(first[0], first[1], first[2], notes)


def _listed(topics: list[Topic]) -> str:
    return ", ".join(topic.name for topic in topics)


def _named(topics: list[Topic], kinds: tuple[str, ...], name: str, role: str) -> list[Topic]:
    """Return the topics of these types that have messages, narrowed to `name` if it is given."""
    found = [topic for topic in topics if topic.kind in kinds and topic.stamps]
    if name.lower() == "none":
        return []
    named = [topic for topic in found if not name or topic.name.strip("/") == name.strip("/")]
    if name and not named:
        others = f"it has {_listed(found)}" if found else "it has no such topic at all"
        raise InputError(
            f"--{role}-topic: the bag has no {' or '.join(kinds)} messages on {name}; {others}"
        )
    # One name that carries both Twist and TwistStamped cannot be told apart by an option.
    return list({topic.name: topic for topic in sorted(named, key=len)}.values())


def _without_raw_copies(imus: list[Topic], notes: list[str]) -> list[Topic]:
    """REP 145: `imu/data` repeats the measurements of `imu/data_raw`, with an orientation."""
    names = {topic.name for topic in imus}
    copies = [t for t in imus if t.name.endswith("/data_raw") and t.name[:-4] in names]
    notes += [Correction(f"{t.name[:-4]} is used rather than {t.name}") for t in copies]
    return [topic for topic in imus if topic not in copies]


def _obeyed(twists: list[Topic], notes: list[str]) -> list[Topic]:
    """Narrow twist topics to those that the base may have obeyed."""
    commands = [topic for topic in twists if _COMMAND_WORDS.search(topic.name)]
    if twists and not commands:
        notes.append(
            f"{_listed(twists)} may be measured, not commanded, and is not used; "
            "if it is the command, say so with --command-topic"
        )
    names = {topic.name for topic in commands}
    upstream = {name + end for name in names for end in _UPSTREAM}
    obeyed = [topic for topic in commands if topic.name not in upstream]
    for pattern in _APPLIED:
        if applied := [topic for topic in commands if re.search(pattern, topic.name)]:
            obeyed = applied
            break
    if len(obeyed) == 1 and len(commands) > 1:
        others = _listed([topic for topic in commands if topic is not obeyed[0]])
        notes.append(
            Correction(f"the applied command {obeyed[0].name} is used rather than {others}")
        )
    return obeyed


def _of_other_robots(topics: list[Topic], odometry: Topic) -> set[str]:
    """Name the topics in a namespace that has its own twin of the chosen odometry topic."""
    own, _, rest = odometry.name.strip("/").partition("/")
    split = {topic.name: topic.name.strip("/").partition("/") for topic in topics}
    others = {space for space, _, name in split.values() if rest and name == rest} - {own}
    return {name for name, (space, _, _) in split.items() if space in others}


def _why_nothing(topics: list[Topic]) -> str:
    if not any(len(topic) for topic in topics):
        return "the bag is empty: it holds no messages"
    for topic in topics:
        if topic.kind in (wire.ODOMETRY, wire.IMU) and len(topic) and not topic.stamps:
            cause = "damaged" if topic.wanted else f"in the unsupported format {topic.encoding!r}"
            return f"the messages on {topic.name} are {cause}"
    kinds = ", ".join(sorted({topic.kind for topic in topics if len(topic)}))
    return (
        f"the bag has no odometry ({wire.ODOMETRY}) or IMU ({wire.IMU}) messages, only "
        f"{kinds[:300]}; record the robot's odometry, IMU and cmd_vel"
    )
