"""Plots of how the winner sees a sound."""

from typing import Literal

import numpy as np
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from wavesweep.core.folder import Folder
from wavesweep.encoders.curve_paths import curve_cells
from wavesweep.evaluation.examples import load_examples
from wavesweep.evaluation.summary import Best, ShiftResponse
from wavesweep.report.canvas import BLUE, Plot, plot

LARGEST_ORDER_DRAWN = 4


def winner_plots(best: Best, classes: list[str], folder: Folder) -> list[Plot]:
    is_curve = best.params["encoder.kind"] == "curve"
    plots = [_curve(best)] if is_curve else []
    if examples := load_examples(folder):
        plots.append(_codes(examples[0], [classes[label] for label in examples[1]], is_curve))
    return [*plots, _shift(best.shift)] if best.shift else plots


def _curve(best: Best) -> Plot:
    name, order = best.params["encoder.curve"], best.params["encoder.order"]
    drawn = min(order, LARGEST_ORDER_DRAWN)

    def draw(figure: Figure) -> None:
        points = curve_cells(name, drawn)[:, ::-1]
        path = LineCollection(list(np.stack([points[:-1], points[1:]], 1)), array=np.linspace(0, 1, len(points) - 1))
        axes = figure.add_subplot(aspect=1, xlim=(-0.5, 2**drawn - 0.5), ylim=(2**drawn - 0.5, -0.5))
        axes.add_collection(path, autolim=False)
        axes.set_axis_off()
        figure.colorbar(path, ticks=[0, 1], shrink=0.8).set_ticklabels(["start", "end"])

    coarser = f", drawn at order {drawn}" if drawn < order else ""
    return plot(
        "The winner's curve", f"The path of the samples through the image: {name}, order {order}{coarser}.", draw
    )


def _codes(codes: np.ndarray, labels: list[str], is_curve: bool) -> Plot:
    def draw(figure: Figure) -> None:
        for number, (code, label) in enumerate(zip(codes, labels, strict=True), 1):
            axes = figure.add_subplot(2, 2, number, title=label[:24])
            if code.size == max(code.shape):
                axes.plot(code.ravel(), color=BLUE, linewidth=0.6)
                continue
            layers = code.reshape(-1, *code.shape[-2:])
            image = layers[0] if len(layers) == 1 else np.sqrt(np.square(layers).mean(0))
            origin: Literal["upper", "lower"] = "upper" if is_curve else "lower"
            axes.imshow(image, origin=origin, aspect=1 if is_curve else "auto", cmap="magma", interpolation="nearest")
            axes.set_axis_off()

    several = " Each pixel shows the root mean square of its channels." if codes.ndim > 3 and codes.shape[1] > 1 else ""
    return plot("What the classifier sees", f"The codes of a few validation clips.{several}", draw)


def _shift(response: ShiftResponse) -> Plot:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="shift from the centre (ms)", ylabel="probability of the true class")
        axes.plot(response.milliseconds, response.probability, "o-", markersize=3, color=BLUE)

    caption = f"The mean over {response.clips} validation clips, centred and then shifted. Flat means robust to timing."
    return plot("Probability against shift", caption, draw)
