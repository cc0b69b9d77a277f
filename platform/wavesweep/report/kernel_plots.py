"""What a kernel classifier makes of validation clips: their kernel matrix, and where they lie."""

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from wavesweep.core.folder import Folder
from wavesweep.evaluation.kernels import KERNEL_FILE, KernelView
from wavesweep.evaluation.summary import Summary
from wavesweep.evaluation.trial import Trial
from wavesweep.report.canvas import Plot, plot

MOST_CLASSES_NAMED = 20
LEAST_SHARE_NAMED = 0.03  # of the matrix's height; less has no room for a name
MARKERS = "o^s"


def kernel_plots(summary: Summary, folder: Folder) -> list[tuple[Trial, list[Plot]]]:
    """For the winner, and for the best trial of each other kind of kernel."""
    drawn: dict[tuple[str, str | None], tuple[Trial, list[Plot]]] = {}
    for number in [summary.best.trial, *summary.ranking] if summary.best else summary.ranking:
        trial, own = summary.trials[number], folder / f"trials/{number}"
        kind = trial.params["classifier.kind"], trial.params.get("classifier.kernel")
        if trial.chosen and kind not in drawn and own.exists(KERNEL_FILE):
            view = KernelView.load(own)
            names = {label: summary.data.classes[label][:16] for label in np.unique(view.labels).tolist()}
            drawn[kind] = trial, [_matrix(view, names), _embedding(view, names)]
    return list(drawn.values())


def _matrix(view: KernelView, names: dict[int, str]) -> Plot:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xticks=[], yticks=[])
        figure.colorbar(axes.imshow(view.matrix, "magma", vmin=0, vmax=1, aspect="auto", interpolation="none"))
        named = [label for label in names if np.mean(view.labels == label) >= LEAST_SHARE_NAMED]
        middles = [np.flatnonzero(view.labels == label).mean() for label in named]
        axes.set_yticks(middles, [names[label] for label in named], fontsize=8)

    caption = f"{len(view.labels)} validation clips, sorted by class. Each class should be a bright block."
    return plot("Kernel matrix", caption, draw, height=3.6)


def _embedding(view: KernelView, names: dict[int, str]) -> Plot:
    def draw(figure: Figure) -> None:
        left, sizes, _ = np.linalg.svd(view.points - view.points.mean(0), full_matrices=False)
        flat = np.pad(left * sizes, [(0, 0), (0, 1)])[:, :2]
        axes, colours = figure.add_subplot(xticks=[], yticks=[]), matplotlib.color_sequences["tab10"]
        for number, label in enumerate(names):
            turn, colour = divmod(number, len(colours))
            across, up = flat[view.labels == label].T
            axes.scatter(across, up, 14, color=colours[colour], marker=MARKERS[turn % len(MARKERS)])
        if len(names) <= MOST_CLASSES_NAMED:
            figure.legend(axes.collections, names.values(), loc="outside right center", fontsize=8, handletextpad=0.1)

    caption = "The same clips where the losses compare them, on the first two principal components."
    return plot("Embedding", caption, draw, height=3.6)
