"""Model folders: a dataclass as `manifest.json` and one safetensors file. Loading runs no code.

`packing` says what a dataclass may hold, and how it is checked.
"""

import hashlib
import json
import re
import shutil
import stat
from pathlib import Path
from typing import Any, TypeVar, cast

from safetensors import SafetensorError
from safetensors import numpy as safetensors

from swmpo_ros.errors import InputError
from swmpo_ros.support.files import STAGING_PREFIX, check_writable, exclusively, staged_together
from swmpo_ros.support.packing import Arrays, pack, unpack

FORMAT_VERSION = 2
MANIFEST = "manifest.json"
MAX_FILE_BYTES = 2**30
_ARRAYS = re.compile(r"arrays-[0-9a-f]{12}\.safetensors")
DAMAGE = (ValueError, TypeError, OverflowError, RecursionError, SafetensorError)

_Stored = TypeVar("_Stored")


def is_vacant(folder: Path) -> bool:
    """Say whether a folder is absent, or holds at most what a killed save left behind."""
    if not folder.is_dir():
        return not folder.exists()
    return all(_is_arrays(path) or _is_draft(path) for path in folder.iterdir())


def is_model_file(path: Path) -> bool:
    """Say whether a path has the name of one of a model folder's own files."""
    return path.name == MANIFEST or _is_arrays(path)


def check_destination(folder: Path, kind: str) -> None:
    """Refuse a place where saving would mix with or replace anything but a model of this kind."""
    if not is_vacant(folder):
        found = _kind_in(folder, if_damaged=kind)
        if found is None:
            raise InputError(f"{folder} exists and is not a model folder; choose another output")
        if found != kind:
            raise InputError(
                f"{folder} holds a {found!r} model, which a {kind!r} model would destroy; "
                "choose another output"
            )
    check_writable(folder)


def save(folder: Path, kind: str, model: object) -> None:
    """Write a model, replacing an older one only once the new one is whole and would load."""
    check_destination(folder, kind)
    arrays: Arrays = {}
    content = pack(model, arrays)
    try:
        unpack(type(model), content, arrays)
    except ValueError as error:
        raise InputError(f"the model is unsound, so {folder} is left as it was: {error}") from None
    data = safetensors.save(arrays)
    digest = hashlib.sha256(data).hexdigest()
    header = {"format_version": FORMAT_VERSION, "kind": kind, "arrays_sha256": digest}
    # The manifest names its arrays by digest and is written last, so one rename switches models.
    files = {_arrays_name(digest): data, MANIFEST: json.dumps(header | content, indent=1).encode()}
    with exclusively(folder):
        check_destination(folder, kind)  # Another save may have come first.
        earlier = [path for path in folder.glob("*") if path.name not in files]
        with staged_together(folder, list(files)) as drafts:
            for name, payload in files.items():
                drafts[name].write_bytes(payload)
        for path in earlier:
            if _is_arrays(path):
                path.unlink()
            elif _is_draft(path) and any(map(is_model_file, path.glob("*"))):
                shutil.rmtree(path)


def load(folder: Path, kind: str, shape: type[_Stored]) -> _Stored:
    """Read a model of the given kind, or raise `InputError` saying why it cannot be used."""
    try:
        if not (folder / MANIFEST).is_file():
            reason = f"it has no {MANIFEST}" if folder.exists() else "it does not exist"
            raise InputError(f"{folder} is not a model folder: {reason}")
        return cast("_Stored", unpack(shape, *_read_whole(folder, kind)))
    except InputError:
        raise
    except KeyError as error:
        objection = f"is damaged: {error} is missing. Copy it again or retrain"
    except (FileNotFoundError, *DAMAGE) as error:
        objection = f"is damaged: {error}. Copy it again or retrain"
    except OSError as error:
        objection = f"cannot be read: {error.strerror}"
    raise InputError(f"the model in {folder} {objection}")


def manifest_of(folder: Path) -> Any:
    """Return a folder's manifest, unchecked. May raise `OSError`, or one of `DAMAGE`."""
    return json.loads(_read(folder / MANIFEST))


def _read_whole(folder: Path, kind: str) -> tuple[Any, Arrays]:
    """Read a manifest and its arrays without a lock, so that no save can hold up a node."""
    while True:
        written = (folder / MANIFEST).stat()
        manifest = manifest_of(folder)
        if objection := _objection(manifest, kind):
            raise InputError(f"the model in {folder} {objection}")
        try:
            data = _read(folder / _arrays_name(manifest["arrays_sha256"]))
        except FileNotFoundError:
            now = (folder / MANIFEST).stat()
            if (now.st_ino, now.st_ctime_ns) == (written.st_ino, written.st_ctime_ns):
                raise
            continue  # A save replaced the model between the two reads.
        if hashlib.sha256(data).hexdigest() != manifest["arrays_sha256"]:
            raise ValueError("its arrays do not match their checksum")
        return manifest, safetensors.load(data)


def _objection(manifest: Any, kind: str) -> str:
    if not isinstance(manifest, dict) or "format_version" not in manifest:
        return "was not written by swmpo_ros"
    if manifest["format_version"] not in range(1, FORMAT_VERSION + 1):
        found = manifest["format_version"]
        return f"has format {found!r}, and this release writes {FORMAT_VERSION}; upgrade swmpo_ros"
    if manifest["kind"] != kind:
        return f"is a {manifest['kind']!r} model, and a {kind!r} model is needed here"
    return ""


def _kind_in(folder: Path, if_damaged: str) -> object:
    """Return the kind of the model in a folder, or None if it holds no model."""
    if not (folder / MANIFEST).is_file():
        return None
    try:
        manifest = manifest_of(folder)
    except DAMAGE:
        return if_damaged if any(map(_is_arrays, folder.iterdir())) else None
    ours = isinstance(manifest, dict) and {"format_version", "arrays_sha256"} <= manifest.keys()
    return manifest.get("kind") if ours else None


def _is_arrays(path: Path) -> bool:
    return bool(_ARRAYS.fullmatch(path.name))


def _is_draft(path: Path) -> bool:
    return path.name.startswith(STAGING_PREFIX)


def _arrays_name(digest: str) -> str:
    return f"arrays-{int(digest[:12], 16):012x}.safetensors"


def _read(path: Path) -> bytes:
    status = path.stat()
    if status.st_size > MAX_FILE_BYTES or not stat.S_ISREG(status.st_mode):
        raise ValueError(f"{path.name} is not a file within the limit of {MAX_FILE_BYTES} bytes")
    return path.read_bytes()
