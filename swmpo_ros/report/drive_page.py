"""The page on one drive in the simulator."""

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from swmpo_ros.learning.episode import Episode
from swmpo_ros.report.page import Block, Listing, Picture, Table, render
from swmpo_ros.report.style import ALARM, FAINT, INK, colours, draw_strip, mode_patches, time_panels
from swmpo_ros.report.tracks import Track, plot_tracks
from swmpo_ros.sim.world import World

# Looking up the terrain is slow, and a strip has no more pixels than this.
_STRIP_SAMPLES = 1000


def drive_page(world: World, episode: Episode, summary: dict[str, Any]) -> bytes:
    """Return the page. `summary` is the content of `summary.json`."""
    path = episode.trajectory
    mode = path["mode"].astype(int) if path["mode"].max() >= 0 else None
    track = Track(summary["controller"], np.column_stack([path["x"], path["y"]]), mode)
    facts = {
        "Result": f"{'Finished' if episode.finished else 'Not finished'} after "
        f"{summary['seconds']:.1f} s: {episode.reason}",
        "Collisions": str(episode.collisions),
        "Cross-track RMS": f"{summary['cross_track_rms']:.3f} m",
        "Model": summary["model"] or "none",
    }
    if warnings := summary.get("warnings"):
        facts["Warning"] = ". Also, ".join(warnings)
    laps = [
        [
            str(lap["lap"]),
            "yes" if lap["finished"] else "no",
            f"{lap['seconds']:.1f}",
            *(f"{lap[name]:.3f}" for name in ("cross_track_rms", "cross_track_max", "mean_speed")),
        ]
        for lap in summary["laps"]
    ]
    header = ("Lap", "Finished", "Time (s)", "Cross-track RMS (m)", "Worst (m)", "Speed (m/s)")
    caption = "By the true poses, which the controller never sees."
    if world.waypoint_seconds:
        caption += " Any way to the waypoints will do, so cross-track is no score here."
    settings = [f"{name}: {value}" for name, value in summary["settings"].items()]
    sections: dict[str, list[Block]] = {
        "Path": [
            Picture(plot_tracks(world, [track], "mode"), "Dark discs are obstacles."),
            Table(header, laps, caption),
        ],
        "Over time": [
            Picture(_draw_timeline(world, episode), "True motion. A dotted line begins a lap.")
        ],
        "Settings": [Listing("Robot, controller and simulator", settings)],
    }
    title = f"{summary['controller']} on {summary['world']}, seed {summary['seed']}"
    return render(title, facts, sections)


def _draw_timeline(world: World, episode: Episode) -> Figure:
    path = episode.trajectory
    time, mode = path["time"], path["mode"].astype(int)
    strips = ["true ground", "mode"] if mode.max() >= 0 else ["true ground"]
    curves = {
        "cross-track\n(m)": (path["cross_track"], None),
        "speed\n(m/s)": (path["vx"], path["cmd_v"]),
        "turn rate\n(rad/s)": (path["wz"], path["cmd_w"]),
        "sideways\n(m/s)": (path["vy"], None),
    }
    heights = dict.fromkeys(strips, 0.3) | dict.fromkeys(curves, 1.0)
    figure, panels = time_panels(heights, (0.0, time[-1]))
    rows = np.linspace(0, len(time) - 1, min(len(time), _STRIP_SAMPLES)).astype(int)
    ground = [world.tile_at(x, y).terrain for x, y in np.c_[path["x"], path["y"]][rows].tolist()]
    draw_strip(panels[0], np.array([terrain.colour for terrain in ground]))
    handles: list[Patch | Line2D] = [
        Patch(color=terrain.colour, label=terrain.name) for terrain in dict.fromkeys(ground)
    ]
    if "mode" in strips:
        draw_strip(panels[1], colours(mode))
        handles += mode_patches(np.unique(mode))
    for axes, (true, command) in zip(panels[len(strips) :], curves.values(), strict=True):
        axes.plot(time, true, color=INK, linewidth=0.9, zorder=3)
        if command is not None:
            axes.plot(time, command, color=FAINT, linewidth=1.3)
        for begun in time[1:][np.diff(path["lap"]) > 0]:
            axes.axvline(begun, color=INK, linestyle=":", linewidth=0.8)
    handles.append(Line2D([], [], color=FAINT, label="command"))
    top, touching = panels[len(strips)], path["collided"] > 0
    if touching.any():
        hits = time[touching], path["cross_track"][touching]
        handles += top.plot(*hits, "x", color=ALARM, label="collision", zorder=4)
    if world.fault:
        handles.append(top.axvline(world.fault.time, color=ALARM, label="motor fault"))
    figure.legend(handles=handles, loc="outside upper right", ncols=10, frameon=False, fontsize=8)
    return figure
