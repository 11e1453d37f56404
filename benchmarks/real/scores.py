"""Scores forecasts against the poses that a table log recorded 2 s later, at their own stamps."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from swmpo_ros.logs.formats.cells import Cells
from swmpo_ros.logs.formats.samples import samples_of
from swmpo_ros.logs.load import read_log
from swmpo_ros.logs.planar import command_of
from swmpo_ros.logs.steps import COLUMNS, DEFAULT_STEP_S, Steps
from swmpo_ros.support.arrays import Floats, Ints

HORIZON = 20
_LEAD_IN_S, _LONGEST_GAP_S = 1.0, 0.5
# Two poses are a jump apart beyond this many metres, plus this speed times the time between them.
_JUMP_M, _JUMP_SPEED = 0.5, 4.0
_LEAST_MEAN_COMMAND = 0.05


@dataclass(frozen=True)
class TestLog:
    """The windows that count: commanded to move, with no gap or jump in them or just before."""

    name: str
    steps: Steps
    rows: Ints
    outcomes: Floats
    """(n, 3) dx, dy and dyaw."""

    @staticmethod
    def read(path: Path) -> "TestLog":
        """Read a table log with commands and poses."""
        steps, samples = read_log(path).steps, samples_of(Cells(path, ["time"]))[0]
        poses = samples[:, [COLUMNS.index(name) for name in ("time", "x", "y", "yaw")]]
        stamps, x, y, yaw = poses[np.isfinite(poses).all(axis=1)].T
        place, yaw, gaps = x + 1j * y, np.unwrap(yaw), np.diff(stamps)
        broken = (gaps > _LONGEST_GAP_S) | (np.abs(np.diff(place)) > _JUMP_M + _JUMP_SPEED * gaps)
        rows = np.arange(len(steps) - HORIZON)
        start = steps.time[rows]
        end = start + HORIZON * DEFAULT_STEP_S
        # A break counts if it ends after the lead-in begins, and begins before the window ends.
        ended = np.searchsorted(stamps[1:][broken], start - _LEAD_IN_S)
        whole = ended == np.searchsorted(stamps[:-1][broken], end)
        whole &= (start - _LEAD_IN_S > stamps[0]) & (end < stamps[-1])
        asked = np.abs(commands_after(steps, rows)).sum(axis=2).mean(axis=1) > _LEAST_MEAN_COMMAND
        heading = np.interp(start, stamps, yaw)
        moved = np.interp(end, stamps, place) - np.interp(start, stamps, place)
        moved *= np.exp(-1j * heading)
        outcomes = np.column_stack([moved.real, moved.imag, np.interp(end, stamps, yaw) - heading])
        name = path.name.partition(".")[0]
        return TestLog(name, steps, rows[whole & asked], outcomes[whole & asked])

    def errors(self, forecasts: Floats) -> dict[str, float]:
        """Return the mean position error and the heading's root mean square error."""
        missed = forecasts - self.outcomes
        return {
            "position_m": float(np.hypot(missed[:, 0], missed[:, 1]).mean()),
            "heading_rad": float(np.sqrt(np.mean(missed[:, 2] ** 2))),
        }


def commands_after(steps: Steps, rows: Ints) -> Floats:
    """Return the (n, HORIZON, 2) commands of the steps that follow each row."""
    return command_of(steps)[rows[:, None] + 1 + np.arange(HORIZON)]
