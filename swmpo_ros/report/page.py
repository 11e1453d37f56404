"""A page of sections, as one HTML file that needs no network and runs no script."""

import base64
import io
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from jinja2 import Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

_DOTS_PER_INCH = 130


@dataclass(frozen=True)
class Picture:
    """A figure, and how to read it."""

    figure: Figure
    caption: str

    @property
    def data(self) -> str:
        """The figure as a PNG in base64; unlike an SVG's, its size does not grow with the log."""
        file = io.BytesIO()
        with warnings.catch_warnings():
            # A mode's name may be in a script that the font lacks. Tables still show it.
            warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
            self.figure.savefig(file, format="png", dpi=_DOTS_PER_INCH)
        return base64.b64encode(file.getvalue()).decode()


@dataclass(frozen=True)
class Table:
    """Rows of text."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    caption: str = ""
    colours: Sequence[str] = ()
    """A swatch before each row."""
    prose: Sequence[int] = ()
    """The columns that hold sentences."""


@dataclass(frozen=True)
class Listing:
    """Lines that stay folded until their title is clicked."""

    title: str
    lines: Sequence[str]
    unfolded: bool = False


@dataclass(frozen=True)
class Omission:
    """Why something is not shown."""

    reason: str


@dataclass(frozen=True)
class Banner:
    """What the reader must see first."""

    headline: str
    lines: Sequence[str]
    tone: Literal["good", "bad", "neutral"]


Block = str | Picture | Table | Listing | Omission


def render(
    title: str,
    facts: Mapping[str, str],
    sections: Mapping[str, Sequence[Block]],
    banner: Banner | None = None,
) -> bytes:
    """Return the page. All text is escaped."""
    environment = Environment(
        loader=PackageLoader(__package__, "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["kind"] = lambda block: type(block).__name__
    template = environment.get_template("page.html")
    page = template.render(title=title, facts=facts, sections=sections, banner=banner)
    # A file name need not be valid Unicode.
    return page.encode(errors="replace")
