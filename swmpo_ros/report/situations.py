"""The log's situations and the library's, in two principal components."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from swmpo_ros.report.page import Block, Omission, Picture, Table
from swmpo_ros.report.replay import Replay
from swmpo_ros.report.style import ALARM, INK, PAGE_WIDTH_IN, colour, new_figure, plain, tidy
from swmpo_ros.support.arrays import Floats, Ints

# Single steps are mostly noise, so a point is the mean of several.
_FEWEST_STEPS, _PIECE_STEPS = 5, 20
_MOST_POINTS = 2000
_MOST_LISTED = 12
_MOST_COLUMNS = 5
_SMALLEST_RANGE = 1e-9
# Numbers closer than this share of a panel would be written over each other.
_NUMBER_ROOM = 0.08


def situations_section(replay: Replay) -> list[Block]:
    """Show the pieces of the log among the library's situations, and list the commonest."""
    rows = np.flatnonzero(np.isfinite(replay.features).all(axis=1))
    if not len(rows):
        return [Omission("situations are told apart while the robot moves, and it never does")]
    labels, identification = replay.labels, replay.model.identification
    counts = np.zeros((len(identification.library.symbols), identification.modes), int)
    np.add.at(counts, (labels.situation[rows], labels.mode[rows]), 1)
    totals = counts.sum(axis=1)
    met = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals)]
    usual_mode = counts.argmax(axis=1)
    caption = (
        "Situations divide a mode further, so each mode has a panel, centred on its mean. A dot "
        f"is up to {_PIECE_STEPS * replay.model.step:g} s of driving between changepoints, and is "
        "red if unknown. A + is a situation of the library that the log met, numbered where there "
        "is room. The axes are the first two principal components of the standardised features."
    )
    picture = Picture(_draw(replay, rows, met, usual_mode), caption)
    return [picture, _table(replay, rows, met, usual_mode)]


def principal_components(points: Floats) -> tuple[Floats, Floats]:
    """Return the (d, 2) projection of centred (n, d) points in any units, and variance shares."""
    spread = np.where(np.ptp(points, axis=0) > _SMALLEST_RANGE, points.std(axis=0), np.inf)
    # The padding gives one-dimensional features a second, empty component.
    standard = np.pad(points / spread, ((0, 0), (0, 1)))
    variances, directions = np.linalg.eigh(standard.T @ standard)
    shares = np.maximum(variances[:-3:-1], 0.0) / (variances.sum() or 1.0)
    return directions[:-1, :-3:-1] / spread[:, None], shares


def _pieces(replay: Replay, rows: Ints) -> tuple[Floats, Ints]:
    """Return the mean features of short pieces of one segment and mode, and each one's last row."""
    labels = replay.labels
    begins = labels.changepoint | replay.steps.new_frame | (np.diff(labels.mode, prepend=-1) != 0)
    segment = np.cumsum(begins)[rows]
    age = np.arange(len(rows)) - np.searchsorted(segment, segment)
    firsts = np.flatnonzero(age % _PIECE_STEPS == 0)
    sizes = np.diff(firsts, append=len(rows))
    shown = np.flatnonzero(sizes >= min(_FEWEST_STEPS, sizes.max()))
    shown = shown[:: -(-len(shown) // _MOST_POINTS)]
    means = np.add.reduceat(replay.features[rows].astype(float), firsts) / sizes[:, None]
    return means[shown], rows[firsts + sizes - 1][shown]


def _draw(replay: Replay, rows: Ints, met: Ints, usual_mode: Ints) -> Figure:
    means, lasts = _pieces(replay, rows)
    mode, unknown = replay.labels.mode[lasts], replay.labels.unknown[lasts]
    modes, panel = np.unique(mode, return_inverse=True)
    origins = np.array([means[mode == each].mean(axis=0) for each in modes])
    projection, shares = principal_components(means - origins[panel])
    dots = (means - origins[panel]) @ projection

    lines = -(-len(modes) // _MOST_COLUMNS)
    columns = -(-len(modes) // lines)
    figure = new_figure(0.7 + 2.9 * lines, min(PAGE_WIDTH_IN, 4.5 * columns))
    panels = figure.subplots(lines, columns, sharex=True, sharey=True, squeeze=False).ravel()
    for axes, each, origin in zip(panels, modes, origins, strict=False):
        axes.plot(*dots[mode == each].T, "o", color=colour(each), ms=4, mew=0, alpha=0.5)
        axes.plot(*dots[(mode == each) & unknown].T, "o", color=ALARM, ms=4, mew=0)
        own = met[usual_mode[met] == each]
        centres = (replay.model.identification.library.means[own] - origin) @ projection
        _draw_centres(axes, own, centres, _NUMBER_ROOM * np.ptp(dots, axis=0))
        axes.set_title(plain(replay.model.mode_title(each)), fontsize=10, loc="left")
        tidy(axes)
    for axes in panels[len(modes) :]:
        axes.set_axis_off()
    figure.supxlabel(f"first component ({shares[0]:.0%} of the variance)", fontsize=10)
    figure.supylabel(f"second ({shares[1]:.0%})", fontsize=10)
    return figure


def _draw_centres(axes: Axes, situations: Ints, centres: Floats, room: Floats) -> None:
    axes.plot(*centres.T, "+", color=INK)
    written = np.empty((0, 2))
    for situation, centre in zip(situations, centres, strict=True):
        if (np.abs(written - centre) > room).any(axis=1).all():
            axes.annotate(str(situation), centre, (4, 3), textcoords="offset points", size=9)
            written = np.vstack([written, centre])


def _table(replay: Replay, rows: Ints, met: Ints, usual_mode: Ints) -> Table:
    labels, symbols = replay.labels, replay.model.identification.library.symbols
    listed, cells = met[:_MOST_LISTED], []
    for each in listed:
        own = rows[labels.situation[rows] == each]
        shares = f"{len(own) / len(rows):.1%}", f"{labels.unknown[own].mean():.0%}"
        mode = replay.model.mode_title(usual_mode[each])
        cells.append([str(each), mode, f"{symbols[each]:.3f}", *shares])
    caption = f"The log meets {len(met)} of the library's {len(symbols)} situations."
    if len(met) > len(listed):
        caption += " These are the commonest."
    header = ("Situation", "Usual mode", "Symbol", "Share of driving", "Of which unknown")
    return Table(header, cells, caption, [colour(usual_mode[each]) for each in listed])
