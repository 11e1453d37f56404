"""swmpo inspect: what logs hold and whether they are good for training."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import asdict, astuple
from pathlib import Path

from tqdm import tqdm

from swmpo_ros.cli.common.options import add_json
from swmpo_ros.cli.common.reading import add_log
from swmpo_ros.errors import InputError
from swmpo_ros.logs.formats.columns import ColumnMap
from swmpo_ros.logs.inspection import Inspection, inspect_log
from swmpo_ros.logs.settings import DEFAULT_SETTINGS
from swmpo_ros.support.terminal import printable

_HEADINGS = ("topic", "type", "count", "rate Hz", "longest gap s", "clock offset s", "used as")
_OVERVIEW = ("log", "seconds", "corrections", "problems", "good for training")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the arguments."""
    add_log(parser, several=True)
    add_json(parser)


def run(arguments: argparse.Namespace) -> None:
    """Print the inspections. Among several logs, one that cannot be opened stops no other."""
    settings, paths = DEFAULT_SETTINGS.overridden(vars(arguments)), arguments.log
    if len(paths) == 1:
        result = inspect_log(paths[0], settings, arguments.columns)
        _print(_json(_entry(paths[0], result)) if arguments.json else _lines(result))
        return
    ColumnMap.parse(arguments.columns)  # A mistake in it is told once.
    results = []
    for path in tqdm(paths, desc="inspecting", unit="log", leave=False, disable=None):
        try:
            results.append((path, inspect_log(path, settings, arguments.columns)))
        except (InputError, OSError) as error:  # noqa: PERF203
            results.append((path, Inspection([], [str(error)])))
    if arguments.json:
        _print(_json([_entry(*each) for each in results]))
    else:
        for path, result in results:
            _print([f"== {path}", *_lines(result), ""])
        _print(_overview(results))
    if unread := [result.problems[0] for _, result in results if not result.topics]:
        raise InputError(f"{len(unread)} of {len(paths)} logs cannot be read: {unread[0]}")


def _print(lines: list[str]) -> None:
    print("\n".join(map(printable, lines)))


def _entry(path: Path, result: Inspection) -> dict[str, object]:
    return {"log": str(path)} | asdict(result)


def _json(content: object) -> list[str]:
    return json.dumps(content, indent=2).splitlines()


def _aligned(rows: Sequence[Sequence[object]], numeric: range) -> list[str]:
    texts = [["" if value is None else str(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)]
    return [
        "  ".join(
            cell.rjust(width) if column in numeric else cell.ljust(width)
            for column, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in texts
    ]


def _verdict(result: Inspection) -> str:
    return "yes" if result.good_for_training else "no"


def _overview(results: list[tuple[Path, Inspection]]) -> list[str]:
    rows = [
        (path, f"{each.duration_s:.0f}", len(each.corrections), len(each.problems), _verdict(each))
        for path, each in results
    ]
    return _aligned([_OVERVIEW, *rows], numeric=range(1, 4))


def _lines(result: Inspection) -> list[str]:
    rows = [astuple(topic) for topic in result.topics]
    lines = _aligned([_HEADINGS, *rows], numeric=range(2, 6)) if rows else []
    if result.steps:
        delay = result.command_delay_s
        lines += [
            "",
            f"Duration: {result.duration_s:g} s in {result.steps} steps",
            f"Channels: {' '.join(result.channels)}",
            f"Command delay: {'unknown' if delay is None else f'{delay:g} s'}",
        ]
    lists = {
        "Corrections:": result.corrections,
        "Problems:": result.problems,
        "Next time, record:": result.record,
    }
    for title, items in lists.items():
        if items:
            lines += ["", title, *(f"  - {item}" for item in items)]
    return [*lines, "", f"Good for training: {_verdict(result)}"]
