"""Plots of how far scores can be believed, and of what a threshold trades."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from wavesweep.evaluation.false_alarms import Listening
from wavesweep.evaluation.review import Review
from wavesweep.evaluation.screening import Screening
from wavesweep.report.canvas import BLUE, GREY, ORANGE, Plot, plot

OWN: Any = {"marker": "*", "markersize": 13, "color": ORANGE, "linestyle": "", "label": "the model's threshold"}


def decision_plots(review: Review) -> list[Plot]:
    plots = [_reliability(review), _roc(review.screening) if review.screening else _trade(review)]
    return [*plots, _false_alarms(review.listening)] if review.listening else plots


def _shares(figure: Figure, across: str, up: str) -> Axes:
    axes = figure.add_subplot(xlabel=across, ylabel=up)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    return axes


def _reliability(review: Review) -> Plot:
    found = review.reliability

    def draw(figure: Figure) -> None:
        axes, low = (
            _shares(figure, "highest score", "share that is right"),
            min(*found.confidence, *found.accuracy, 0.9),
        )
        axes.plot([low, 1], [low, 1], ":", color=GREY)
        axes.plot(found.confidence, found.accuracy, "o-", markersize=4, color=BLUE)

    weighed = " Every class weighs the same." * (review.score == "balanced_accuracy")
    caption = f"On the dotted line, scores mean what they say. The mean gap is {100 * found.error:.1f} points.{weighed}"
    return plot("Reliability", caption, draw)


def _trade(review: Review) -> Plot:
    def draw(figure: Figure) -> None:
        axes = _shares(figure, "sounds that get no answer", "answers that are wrong")
        axes.plot(*np.transpose([(each.no_answer, each.wrong) for each in review.trades]), ".-", color=BLUE)
        if own := review.at_threshold:
            axes.plot(own.no_answer, own.wrong, **OWN)
            figure.legend(loc="outside upper right")
        axes.set_ylim(0, max(0.01, axes.get_ylim()[1]))

    caption = "The threshold rises from left to right. decision.wrong_answers picks a point on validation data."
    return plot("Wrong answers against no answer", caption, draw)


def _roc(found: Screening) -> Plot:
    def draw(figure: Figure) -> None:
        axes = _shares(figure, "1 − specificity", "sensitivity")
        axes.plot([0, 1], [0, 1], ":", color=GREY)
        axes.plot(*np.transpose(found.roc), color=BLUE)
        right, up = found.specificity_at_threshold, found.sensitivity_at_threshold
        axes.plot(1 - np.array(right.interval), [up.value] * 2, [1 - right.value] * 2, up.interval, color=ORANGE)
        axes.plot(1 - right.value, up.value, **OWN)
        figure.legend(loc="outside upper right")

    return plot("ROC curve", "By recording. The cross shows 95% intervals.", draw)


def _false_alarms(found: Listening) -> Plot:
    def draw(figure: Figure) -> None:
        axes = _shares(figure, "false alarms an hour", "sounds that are missed")
        misses = [each.misses for each in found.curve]
        lows, highs = np.transpose([each.per_hour.interval for each in found.curve])
        axes.fill_betweenx(misses, lows, highs, color=BLUE, alpha=0.15, linewidth=0)
        axes.hlines(misses[0], lows[0], highs[0], color=BLUE, alpha=0.3)
        axes.plot([each.per_hour.value for each in found.curve], misses, ".-", color=BLUE)
        axes.plot(found.per_hour.value, found.misses.value, **OWN)
        one = 10 ** np.ceil(np.log10(1 / found.hours))
        axes.set_xscale("symlog", linthresh=one)
        axes.set(xlim=(-0.1 * one, None), ylim=(0, max(0.01, axes.get_ylim()[1])))
        axes.xaxis.set_major_formatter("{x:,g}")
        figure.legend(loc="outside upper right")

    caption = f"The band is a 95% interval for the rate, from {60 * found.hours:,.1f} minutes of negatives."
    return plot("Misses against false alarms", caption, draw)
