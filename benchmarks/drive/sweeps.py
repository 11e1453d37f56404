"""Error against lap time, since any controller is more exact when it drives more slowly."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.drive.entrants import CONTROLLERS, NAV2, Entrants
from benchmarks.drive.figures import Figures, summary
from benchmarks.drive.parts import on_patchwork
from benchmarks.drive.race import Race
from swmpo_ros.report.style import colour, new_figure, tidy

_SPEEDS = (1.0, 1.3, 1.6, 2.0)
_ROUTE_WEIGHTS = (15.0, 40.0, 120.0)


def _speeds(controller: str) -> Entrants:
    drive = replace(on_patchwork(controller), laps=1)
    return {
        # Nav2's tuned vx_max would cut its curve short.
        f"{controller}_at_{speed:g}": replace(
            drive, speed=speed, nav2=drive.nav2 and replace(drive.nav2, vx_max=speed)
        )
        for speed in _SPEEDS
    }


def _weights(controller: str) -> Entrants:
    drive = replace(on_patchwork(controller), laps=1)
    weights = () if controller == NAV2 else _ROUTE_WEIGHTS
    return {f"{controller}_weight_{w:g}": drive.changed(route_weight=w) for w in weights}


SWEEPS = {
    "speeds": (f"Speed limits of {', '.join(map(str, _SPEEDS))} m/s", _speeds),
    "weights": (f"route_weight of {', '.join(f'{w:g}' for w in _ROUTE_WEIGHTS)}", _weights),
}


def sweep(race: Race, parts: Sequence[str], picture: Path) -> Figures:
    """Drive the named sweeps, and draw a panel for each."""
    figures: Figures = {}
    figure = new_figure(4.0, 6.0 * len(parts))
    panels = figure.subplots(1, len(parts), squeeze=False, sharey=True)[0]
    for axes, (title, entrants_of) in zip(panels, map(SWEEPS.__getitem__, parts), strict=True):
        for controller in filter(entrants_of, race.controllers):
            points = []
            for name, scores in race.drive(entrants_of(controller)).items():
                figures |= summary(name, scores)
                # A lap that was given up has no time to plot.
                if done := [each for each in scores if each.finished]:
                    lap = summary("", done)
                    points.append([lap[f"_lap1_{end}"] for end in ("s", "rms_m", "rms_m_ci")])
                    if len(done) < len(scores):
                        note = f" {len(done)} of {len(scores)} finished"
                        axes.annotate(note, (points[-1][0], points[-1][1]), fontsize=8, va="bottom")
            shade, columns = colour(CONTROLLERS.index(controller)), np.reshape(points, (-1, 3)).T
            axes.errorbar(*columns, fmt="o-", color=shade, label=controller, capsize=2)
        axes.set(title=title, xlabel="first lap (s)", ylabel="cross-track RMS (m)")
        tidy(axes)
    panels[0].set_ylim(bottom=0)
    panels[0].legend(frameon=False)
    figure.savefig(picture, dpi=100)
    return figures
