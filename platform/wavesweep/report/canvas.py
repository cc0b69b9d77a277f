"""One look for every plot, and its way into the page."""

import base64
import io
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import matplotlib
from matplotlib.figure import Figure

BLUE, ORANGE, GREY = "#2563a8", "#d9650d", "#a9b1ba"
STYLE: Any = {
    "text.parse_math": False,  # a label may hold dollar signs
    "svg.fonttype": "none",  # so that the browser's fonts show every script
    "svg.hashsalt": "wavesweep",
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "legend.fontsize": 9,
}


@dataclass(frozen=True)
class Plot:
    title: str
    caption: str
    source: str
    """A data URI. As an image, an SVG can run no script."""


def plot(title: str, caption: str, draw: Callable[[Figure], object], height: float = 3.0) -> Plot:
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(4.6, height), layout="constrained")  # its text is still legible at a phone's width
        draw(figure)
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
    return Plot(title, caption, "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode())
