"""The state diagram, and the rules on its arrows."""

from collections.abc import Callable, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch

from swmpo_ros.dynamics.model import Model
from swmpo_ros.modes.core.machine import Rule
from swmpo_ros.report.page import Block, Listing, Omission, Picture
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import FAINT, colour, mode_patches, new_figure
from swmpo_ros.support.arrays import Ints

_BEND = 0.12
# Along an arrow; off its middle, where arrows cross.
_COUNT_AT = 0.36


def machine_section(replay: Replay) -> list[Block]:
    """Show the switches made in this log, and the predicates learned in training."""
    identification = replay.model.identification
    if identification.modes == 1:
        return [Omission("the model has one mode, so there are no switches")]
    rules = identification.machine.rules() if identification.machine else []
    caption = "An arrow's number counts the switches in this log."
    if rules:
        caption += " A dotted arrow has a rule but was not taken."
    blocks: list[Block] = [Picture(_draw(replay.switches(), rules, replay.model), caption)]
    if not rules:
        reason = "rules say where a mode begins, and training had no poses to learn them from"
        return [*blocks, Omission(reason)]
    if identification.places:
        blocks.append(
            "The rules are regions, in metres, of the odometry frame of training. A frame starts "
            "afresh at each boot, so they count only as far as the robot's motion agrees with "
            f"them: at the end of this log they were trusted {replay.stored_trust:.0%}. "
            "Ground driven earlier in the same log is remembered regardless."
        )
    return [*blocks, *rule_listings(rules, identification.modes, replay.model.mode_name)]


def rule_listings(rules: Sequence[Rule], modes: int, name: Callable[[int], str]) -> list[Listing]:
    """List each predicate once, however many modes it leads out of."""
    sources: dict[tuple[int, tuple[str, ...]], list[int]] = {}
    for rule in sorted(rules, key=lambda rule: rule.target):
        sources.setdefault((rule.target, rule.clauses), []).append(rule.source)
    listings = []
    for (target, clauses), origins in sources.items():
        origin = "any mode" if 1 < len(origins) == modes - 1 else ", ".join(map(name, origins))
        others = f", or {len(clauses) - 1} more" if len(clauses) > 1 else ""
        listings.append(Listing(f"{origin} → {name(target)} when {clauses[0]}{others}", clauses))
    return listings


def _draw(switches: Ints, rules: Sequence[Rule], model: Model) -> Figure:
    modes = len(switches)
    figure = new_figure(1.8 if modes == 2 else 3.4 + 0.25 * modes, 7.0)
    axes = figure.subplots()
    places = -np.exp(-2j * np.pi * np.arange(modes) / modes)
    nodes = [
        Circle((place.real, place.imag), 0.17, color=colour(mode), zorder=3)
        for mode, place in enumerate(places)
    ]
    for mode, node in enumerate(nodes):
        axes.add_patch(node)
        axes.annotate(str(mode), node.center, c="white", size=14, ha="center", va="center_baseline")
    pairs = {(rule.source, rule.target) for rule in rules} | set(map(tuple, np.argwhere(switches)))
    for source, target in sorted(pairs):
        count, start, end = switches[source, target], places[source], places[target]
        arrow = FancyArrowPatch(
            nodes[source].center,
            nodes[target].center,
            patchA=nodes[source],
            patchB=nodes[target],
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={_BEND}",
            mutation_scale=14,
            color=colour(source) if count else FAINT,
            linestyle="-" if count else ":",
            linewidth=1.0 + 2.5 * count / max(switches.max(), 1),
        )
        axes.add_patch(arrow)
        if count:
            spot = start + (end - start) * _COUNT_AT * (1.0 - 2j * _BEND * (1.0 - _COUNT_AT))
            box = {"boxstyle": "round,pad=0.15", "fc": "white", "ec": colour(source)}
            axes.text(spot.real, spot.imag, str(count), ha="center", va="center", bbox=box)
    axes.set(xlim=(-1.25, 1.25), ylim=(places.imag.min() - 0.3, places.imag.max() + 0.3))
    axes.set_aspect("equal")
    axes.set_axis_off()
    if model.mode_names:
        handles = mode_patches(range(modes), model.mode_title)
        figure.legend(handles=handles, loc="outside right upper", frameon=False)
    return figure
