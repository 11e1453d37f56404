"""ROS 1 and ROS 2 bags. The storage files are trusted; `metadata.yaml` only lists them."""

import re
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats import mcap
from swmpo_ros.logs.formats.compression import ZSTD_MAGIC, payload, unpack_block, unpacked_file
from swmpo_ros.logs.formats.limits import LimitError
from swmpo_ros.logs.formats.recorded import COUNT_EVERY, Recorded

_SQLITE_MAGIC = b"SQLite format 3\0"
_ROS1_MAGIC = b"#ROSBAG"
_BAG_FILE = re.compile(r"[^.].*\.(mcap|db3|bag|bag\.active)(\.zstd)?", re.IGNORECASE)
_METADATA = "metadata.yaml"
_LARGEST_METADATA = 2**21


def is_bag(path: Path) -> bool:
    """Say whether a path is meant as a bag rather than a table."""
    return path.is_dir() or is_bag_file(path)


def is_bag_file(path: Path) -> bool:
    """Say whether a file is a bag or a part of one, by its name or its first bytes."""
    if path.name == _METADATA or _BAG_FILE.fullmatch(re.sub(r"-(wal|shm|journal)$", "", path.name)):
        return True
    return path.is_file() and _magic(path).startswith((mcap.MAGIC, _SQLITE_MAGIC, _ROS1_MAGIC))


def bag_root(path: Path) -> Path:
    """Return the folder that a `metadata.yaml` stands for, and any other path as it is."""
    return path.parent if path.name == _METADATA else path


def read_bag(path: Path, moves: bool = False) -> Recorded:
    """Read a bag folder or file in one pass, decoding only the types that are used."""
    return read_into(Recorded(str(path), moves), path)


def read_into(recorded: Recorded, path: Path) -> Recorded:
    """Add a bag's messages to `recorded`, and return that."""
    folder = bag_root(path)
    files = _storage_files(folder, recorded.notes) if folder.is_dir() else [path]
    failures = []
    for file in files:
        try:
            _read_file(file, recorded)
        except InputError as error:  # noqa: PERF203
            if isinstance(error, LimitError):
                raise
            failures.append(error)
    if len(failures) == len(files):
        raise failures[0]
    recorded.notes += [f"a part of the bag is lost: {error}" for error in failures]
    recorded.notes += [
        f"dropped {topic.damaged} damaged message(s) on {topic.name}"
        for topic in recorded.topics
        if topic.damaged
    ]
    return recorded


def _magic(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def _storage_files(folder: Path, notes: list[str]) -> list[Path]:
    present = {path.name for path in folder.iterdir() if _BAG_FILE.fullmatch(path.name)}
    listed = _listed_files(folder / _METADATA, notes) if present else []
    # A recorder that died while compressing leaves a whole file beside its partial copy.
    present -= {f"{name}.zstd" for name in present}
    found = {name for name in present if name.removesuffix(".zstd") in listed}
    if missing := set(listed) - {name.removesuffix(".zstd") for name in present}:
        notes.append(f"metadata.yaml lists {', '.join(sorted(missing))}, which the folder lacks")
    recordings = {_recording(name) for name in found or present}
    if not present:
        inner = sorted(path.parent.name for path in folder.glob("*/metadata.yaml"))
        hint = f"; name one of the bags in it, such as {inner[0]}" if inner else ""
        raise InputError(f"{folder} holds no .mcap, .db3 or .bag file{hint}")
    if not found and len(recordings) > 1:
        names = ", ".join(sorted(present)[:6])
        raise InputError(f"{folder} holds several recordings ({names}); name the files to read")
    names_in_order = sorted(
        (name for name in present if _recording(name) in recordings),
        key=lambda name: [part.zfill(20) for part in re.split(r"(\d+)", name)],
    )
    return [folder / name for name in names_in_order]


def _recording(name: str) -> str:
    """Return what the names of a split recording's files share."""
    return re.sub(r"(_\d+)?\.(mcap|db3|bag)\b.*", r".\2", name, flags=re.IGNORECASE)


def _listed_files(metadata: Path, notes: list[str]) -> list[str]:
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    try:
        with metadata.open("rb") as file:
            content = YAML(typ="safe").load(file.read(_LARGEST_METADATA))
        paths = content["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(path).name.removesuffix(".zstd") for path in paths]
    except (FileNotFoundError, YAMLError, KeyError, TypeError, ValueError, RecursionError):
        if not any(metadata.parent.glob("*.bag")):
            notes.append(
                "metadata.yaml is missing or damaged, so the files are read without it; "
                "`ros2 bag reindex` rebuilds it"
            )
        return []


def _read_file(path: Path, recorded: Recorded) -> None:
    recorded.allowance.admit(path.stat().st_size)
    if _magic(path).startswith(ZSTD_MAGIC):
        with unpacked_file(path, recorded.allowance, recorded.notes) as plain:
            _read_plain_file(plain, path, recorded)
    else:
        _read_plain_file(path, path, recorded)


def _read_plain_file(path: Path, shown: Path, recorded: Recorded) -> None:
    magic = _magic(path)
    if magic.startswith(mcap.MAGIC):
        with path.open("rb") as file:
            file.seek(len(mcap.MAGIC))
            mcap.McapReader(recorded, shown.name).read(file)
    elif magic == _SQLITE_MAGIC:
        _read_sqlite(path, shown, recorded)
    elif magic.startswith(_ROS1_MAGIC):
        _read_ros1(path, recorded)
    elif magic.startswith(b"version https:"):
        raise InputError(f"{shown} is a Git LFS pointer; get the bag with `git lfs pull`")
    else:
        raise InputError(f"{shown} is {'not an MCAP, SQLite or ROS 1 bag' if magic else 'empty'}")


@contextmanager
def _database(path: Path) -> Iterator[sqlite3.Connection]:
    """Open a database without writing to it or beside it."""
    journals = [path.with_name(path.name + end) for end in ("-wal", "-journal")]
    journals = [journal for journal in journals if journal.is_file() and journal.stat().st_size]
    with TemporaryDirectory() as scratch:
        # A recorder that died leaves messages in its journal, and replaying that is a write.
        for original in [path, *journals] if journals else []:
            shutil.copyfile(original, Path(scratch) / original.name)
        address = (Path(scratch) / path.name if journals else path).resolve().as_uri()
        options = "" if journals else "?immutable=1"
        with closing(sqlite3.connect(address + options, uri=True)) as database:
            database.execute("PRAGMA writable_schema = ON")  # Lets a cut-off file open.
            # A bag's tables are plain ones. A view could compute rows without end.
            database.set_authorizer(lambda *asked: sqlite3.SQLITE_DENY if asked[-1] else 0)
            yield database


def _read_sqlite(path: Path, shown: Path, recorded: Recorded) -> None:
    count = 0
    try:
        with _database(path) as database:
            rows = database.execute("SELECT id, name, type, serialization_format FROM topics")
            topics = {row[0]: recorded.topic(*map(str, row[1:])) for row in rows}
            wanted = ",".join(str(int(key)) for key, topic in topics.items() if topic.wanted)
            query = (
                f"SELECT topic_id, timestamp, CASE WHEN topic_id IN ({wanted}) THEN data END "
                "FROM messages ORDER BY id"
            )
            for key, nanoseconds, data in database.execute(query):
                topic = topics[key]
                if topic.wanted:
                    topic.add(nanoseconds / 10**9, payload(data or b"", recorded.allowance))
                else:
                    topic.arrivals.append(nanoseconds / 10**9)
                count += 1
                if not count % COUNT_EVERY:
                    recorded.count(COUNT_EVERY)
            recorded.count(count % COUNT_EVERY)
    except (sqlite3.DatabaseError, KeyError, TypeError, AttributeError) as error:
        remedy = f"try `sqlite3 {shown.name} .recover | sqlite3 recovered.db3`"
        if not count:
            raise InputError(f"{shown} is damaged or not a bag ({error}); {remedy}") from None
        recorded.notes.append(
            f"{shown.name} is cut off or damaged after {count} messages; for the rest, {remedy}"
        )


def _read_ros1(path: Path, recorded: Recorded) -> None:
    from rosbags.rosbag1 import Reader, ReaderError
    from rosbags.rosbag1.reader import decompressors

    # rosbags would unpack a chunk of any size.
    limited = {
        decompressors[codec]: partial(unpack_block, codec, allowance=recorded.allowance)
        for codec in ("bz2", "lz4")
    }
    try:
        with Reader(path) as reader:
            recorded.count(reader.message_count)
            for place, chunk in reader.chunks.items():
                unpack = limited.get(chunk.decompressor, chunk.decompressor)
                reader.chunks[place] = chunk._replace(decompressor=unpack)
            topics = {c.id: recorded.topic(c.topic, c.msgtype, "ros1") for c in reader.connections}
            wanted = [each for each in reader.connections if topics[each.id].wanted]
            for key, topic in topics.items():
                if not topic.wanted:
                    topic.arrivals.extend(entry.time / 10**9 for entry in reader.indexes[key])
            for connection, nanoseconds, data in reader.messages(wanted) if wanted else ():
                topics[connection.id].add(nanoseconds / 10**9, data)
            recorded.count(0)
    except LimitError:
        raise
    except (ReaderError, AssertionError, OSError, RuntimeError, ValueError, LookupError) as error:
        raise InputError(
            f"{path} cannot be read ({error}); if it was cut off, run `rosbag reindex` on a copy"
        ) from None
