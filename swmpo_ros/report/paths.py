"""A plan view of any site, from a few metres to kilometres."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swmpo_ros.report.style import PAGE_WIDTH_IN, new_figure, tidy
from swmpo_ros.support.arrays import Points

_LEAST_MARGIN_M, _MARGIN_SHARE = 1.5, 0.05
_HEIGHTS_IN = (3.0, 7.5)


def plan_view(shown: Points) -> tuple[Figure, Axes]:
    """Make a figure as wide as the page, to scale, that takes in the finite points."""
    shown = shown[np.isfinite(shown)]
    low = complex(shown.real.min(), shown.imag.min())
    size = complex(shown.real.max(), shown.imag.max()) - low
    margin = max(_LEAST_MARGIN_M, _MARGIN_SHARE * abs(size)) * (1 + 1j)
    centre, size = low + size / 2, size + 2 * margin
    height = float(np.clip(PAGE_WIDTH_IN * size.imag / size.real, *_HEIGHTS_IN))
    figure = new_figure(height + 0.4)
    axes = figure.subplots()
    scale = max(size.real / PAGE_WIDTH_IN, size.imag / height)
    frame(axes, centre, scale * complex(PAGE_WIDTH_IN, height))
    axes.set(xlabel="x (m)", ylabel="y (m)")
    return figure, axes


def frame(axes: Axes, centre: complex, size: complex) -> None:
    """Fix the axes, to scale, on a rectangle."""
    low, high = centre - size / 2, centre + size / 2
    axes.set(xlim=(low.real, high.real), ylim=(low.imag, high.imag), aspect="equal")
    axes.ticklabel_format(useOffset=False, style="plain")
    axes.tick_params(labelsize=8)
    tidy(axes)
