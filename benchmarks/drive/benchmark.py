"""Our controllers and Nav2 in Gazebo, with the same sensors, limits, routes and scores.

Tuning uses seeds from 100, and training 1000 to 1002. Figures ending in `_ci` are half-widths of
95% intervals over seeds. In the tables, unfinished drives count with the error that they had.
"""

import argparse
import json
from dataclasses import asdict, replace
from pathlib import Path

from benchmarks.drive.entrants import CONDITIONS, CONTENDERS, CONTROLLERS, NAV2, entrant
from benchmarks.drive.figures import Figures, by_seed
from benchmarks.drive.nav2.process import NOT_INSTALLED, installed_version
from benchmarks.drive.nav2.tuning import tune
from benchmarks.drive.nav2_settings import TUNED
from benchmarks.drive.parts import TABLES
from benchmarks.drive.race import FIRST_TUNING_SEED, Race
from benchmarks.drive.sweeps import SWEEPS, sweep
from swmpo_ros.cli.common.options import add_workers, natural
from swmpo_ros.errors import InputError
from swmpo_ros.sim.vehicles import VEHICLES

PARTS = (*TABLES, *SWEEPS, "tune_nav2")
_ON_REQUEST = ("ablation", "fault_ablation", "weights", "tune", "tune_nav2")


def configure(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add, usual = parser.add_argument, [part for part in PARTS if part not in _ON_REQUEST]
    for option, choices, default, purpose in (
        ("--parts", PARTS, usual, ""),
        ("--controllers", CONTROLLERS, CONTENDERS, ""),
        ("--robots", VEHICLES, VEHICLES, "For graded. "),
        ("--conditions", CONDITIONS, CONDITIONS, "For tune_nav2. "),
    ):
        text = f"{purpose}Default: {', '.join(default)}."
        add(option, nargs="+", choices=list(choices), default=list(default), help=text)
    add("--seeds", type=natural, default=20, help="Default: 20; clutter takes 2.5 times as many.")
    add("--first-seed", type=natural, default=0, help="Default: 0.")
    add("--sweep-seeds", type=natural, default=6, help="Per point plotted. Default: 6.")
    add(
        "--reuse-nav2",
        action="store_true",
        help="Recall Nav2's drives even if the simulator or the gate has changed since.",
    )
    add("-o", "--output", type=Path, default=Path("out/drive"), help="For the tables and the plot.")
    add_workers(parser)


def run(arguments: argparse.Namespace) -> Figures:
    """Drive the chosen parts. Each one's table is saved as PART.md, its drives as PART.json."""
    if not arguments.seeds or not arguments.sweep_seeds:
        raise InputError("--seeds and --sweep-seeds must be at least 1")
    first, folder = arguments.first_seed, arguments.output
    race = Race(
        _present(arguments),
        range(first, first + arguments.seeds),
        [robot for robot in VEHICLES if robot in arguments.robots],
        arguments.reuse_nav2,
        arguments.workers,
        arguments.ray,
    )
    folder.mkdir(parents=True, exist_ok=True)
    figures: Figures = {}
    for part in [part for part in TABLES if part in arguments.parts]:
        found, lines, scores = TABLES[part](race)
        print(f"\n{part}\n", *lines, "", sep="\n", flush=True)
        (folder / f"{part}.md").write_text("\n".join([*lines, ""]), encoding="utf-8")
        drives = by_seed(scores, FIRST_TUNING_SEED if part == "tune" else first)
        (folder / f"{part}.json").write_text(json.dumps(drives, indent=1), encoding="utf-8")
        figures |= found
    if sweeps := [part for part in SWEEPS if part in arguments.parts]:
        shorter = replace(race, seeds=range(first, first + arguments.sweep_seeds))
        figures |= sweep(shorter, sweeps, folder / "error_against_time.png")
    if "tune_nav2" in arguments.parts:
        figures |= _tune_nav2(arguments.conditions, arguments.seeds, folder / TUNED.name)
    return figures


def _present(arguments: argparse.Namespace) -> list[str]:
    """Return the chosen controllers, without Nav2 if it is not installed."""
    chosen = [name for name in CONTROLLERS if name in arguments.controllers]
    needed = chosen == [NAV2] or "tune_nav2" in arguments.parts
    if version := installed_version():
        print(f"Nav2's MPPI is version {version}")
    elif needed:
        raise InputError(NOT_INSTALLED)
    elif NAV2 in chosen:
        print(NOT_INSTALLED)
        chosen.remove(NAV2)
    return chosen


def _tune_nav2(conditions: list[str], count: int, file: Path) -> Figures:
    """Go on tuning on layouts not yet used, and write what may take the place of `TUNED`."""
    records, figures = json.loads(TUNED.read_text(encoding="utf-8")), {}
    for condition in conditions:
        record = records[condition]
        drive = entrant(NAV2, CONDITIONS[condition])
        settings, trials = tune(drive, FIRST_TUNING_SEED + record["trials"], count)
        record.update(trials=record["trials"] + trials, settings=asdict(settings))
        file.write_text(json.dumps(records, indent=1) + "\n", encoding="utf-8")
        figures[f"nav2_trials_{condition}"] = record["trials"]
    print(f"To drive with these settings, copy {file} to {TUNED}")
    return figures
