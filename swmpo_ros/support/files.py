"""Output that appears whole or not at all."""

import fcntl
import gzip
import os
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import TextIO

from swmpo_ros.errors import InputError

STAGING_PREFIX = ".staging-"


def staged(target: Path) -> AbstractContextManager[Path]:
    """Yield a path at which to make a file or folder; it becomes `target` if nothing raises.

    If `target` is a link, what it leads to is replaced.
    """
    return _replacing(real_path(target))


@contextmanager
def staged_text(target: Path) -> Iterator[TextIO]:
    """Yield a `staged` UTF-8 file, which is gzipped if its name ends in `.gz`."""
    opener = gzip.open if target.suffix.lower() == ".gz" else open
    with staged(target) as draft, opener(draft, "wt", encoding="utf-8", newline="") as file:
        yield file


@contextmanager
def staged_together(folder: Path, names: Sequence[str]) -> Iterator[dict[str, Path]]:
    """Yield where to write each of a folder's files. They appear in order, once all are written."""
    with ExitStack() as stack:
        if folder.exists():
            # The stack unwinds in reverse.
            yield {name: stack.enter_context(_replacing(folder / name)) for name in names[::-1]}
        else:
            draft = stack.enter_context(staged(folder))
            draft.mkdir()
            yield {name: draft / name for name in names}


@contextmanager
def exclusively(folder: Path) -> Iterator[None]:
    """Take turns with other processes at changing a folder, or at making it."""
    folder = real_path(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if not folder.exists():
            stack.enter_context(_locked(folder.parent))
        if folder.exists():  # Perhaps only since the wait for its parent.
            stack.enter_context(_locked(folder))
        yield


def check_writable(folder: Path) -> None:
    """Refuse a folder that cannot be made or written to, before the work of filling it."""
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is not a folder that can be written to; choose another output")


def real_path(path: Path) -> Path:
    """Follow links. Unlike `Path.resolve`, it does not raise `RuntimeError` on a loop."""
    return Path(os.path.realpath(path))


def typed_path(text: str) -> Path:
    """Read a path that no shell has expanded. As in a shell, an unknown `~user` stays as it is."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def robot_home() -> Path:
    """Return the folder in which the nodes keep what they learn."""
    return typed_path(os.environ.get("ROS_HOME") or "~/.ros") / "swmpo_ros"


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Hold a lock that leaves no file behind, and that dies with its process."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=STAGING_PREFIX, dir=target.parent) as scratch:
        draft = Path(scratch) / target.name
        yield draft
        for written in [*draft.rglob("*"), draft]:
            _flush(written)
        draft.replace(target)
    _flush(target.parent)


def _flush(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
