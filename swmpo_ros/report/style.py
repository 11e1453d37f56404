"""What the figures share: a mode has one colour in all of them."""

from collections.abc import Callable, Iterable

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from swmpo_ros.support.arrays import Floats, Ints

PAGE_WIDTH_IN = 10.5
INK, FAINT, ALARM = "#1d2330", "#9aa4b5", "#c1121f"
# The first six are Okabe and Ito's, which stay apart for colour-blind readers.
_PALETTE = (
    *("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"),
    *("#7b4fb0", "#8c6d31", "#a6b727", "#17494d", "#f2a7a0", "#777777"),
)


def colour(label: int) -> str:
    """Return the colour of a mode or situation."""
    return _PALETTE[label % len(_PALETTE)]


def colours(labels: Ints) -> Floats:
    """Return the (n, 4) RGBA of each label."""
    return to_rgba_array(_PALETTE)[labels % len(_PALETTE)]


def mode_patches(
    modes: Iterable[int], title: Callable[[int], str] = "mode {}".format
) -> list[Patch]:
    """Return a legend's handles."""
    return [Patch(color=colour(mode), label=plain(title(mode))) for mode in modes]


def plain(text: str) -> str:
    """Keep matplotlib from reading a user's text as mathematics."""
    return text.replace("$", r"\$")


def new_figure(height: float, width: float = PAGE_WIDTH_IN) -> Figure:
    """Make a figure, in inches, without pyplot's global state."""
    return Figure(figsize=(width, height), layout="constrained")


def tidy(axes: Axes) -> None:
    """Leave only the frame and grid that help to read values."""
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="0.92", linewidth=0.6)
    axes.set_axisbelow(True)


def time_panels(heights: dict[str, float], span: tuple[float, float]) -> tuple[Figure, list[Axes]]:
    """Stack labelled panels of these heights in inches over one time axis."""
    figure = new_figure(sum(heights.values()) + 0.9)
    ratios = list(heights.values())
    grid = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=ratios)
    for axes, label in zip(grid[:, 0], heights, strict=True):
        axes.set_ylabel(label, rotation=0, ha="right", va="center", fontsize=9)
        axes.tick_params(labelsize=8)
        tidy(axes)
    grid[-1, 0].set(xlim=span, xlabel="time (s)")
    figure.align_ylabels()
    return figure, list(grid[:, 0])


def draw_strip(axes: Axes, shades: Floats) -> None:
    """Fill a panel from end to end with (n, 3 or 4) colours."""
    extent = (*axes.get_xlim(), 0.0, 1.0)
    axes.imshow(np.asarray(shades)[None], extent=extent, aspect="auto", interpolation="nearest")
    axes.set_yticks([])
    axes.grid(visible=False)
