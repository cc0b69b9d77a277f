"""Plots of the search as a whole."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter, MaxNLocator, NullFormatter, PercentFormatter

from wavesweep.evaluation.metrics import COSTS
from wavesweep.evaluation.summary import Summary
from wavesweep.evaluation.trial import PASSES, TRAIN_SIZE, Trial
from wavesweep.report.canvas import BLUE, GREY, ORANGE, Plot, plot
from wavesweep.report.wording import describe_params, short_names, spoken

CURVES_DRAWN = 60


def search_plots(summary: Summary) -> list[Plot]:
    scored = [summary.trials[number] for number in summary.ranking if summary.score in summary.trials[number].metrics]
    if not scored:
        return []
    winner = summary.trials[summary.best.trial] if summary.best else scored[0]
    plots = [_learning_curves(summary, scored, winner)]
    if len(scored) > 1:
        plots.insert(0, _over_time(summary, scored))
        others = [name for name in summary.objectives if name != summary.score] or ["parameters"]
        plots += [_pareto(summary, scored, winner, other) for other in others]
    if summary.importance:
        plots.append(_importance(summary))
    if any(TRAIN_SIZE in cell for cell in summary.grid):
        plots.append(_by_train_size(summary, scored))
    return plots


def _score_axes(figure: Figure, summary: Summary, across: str) -> Axes:
    axes = figure.add_subplot(xlabel=across, ylabel=f"validation {spoken(summary.score)}")
    axes.yaxis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    return axes


def _over_time(summary: Summary, scored: list[Trial]) -> Plot:
    def draw(figure: Figure) -> None:
        axes = _score_axes(figure, summary, "minutes into the study")
        minutes, scores = np.transpose(sorted(((t.ended_at or 0) / 60, t.metrics[summary.score]) for t in scored))
        axes.scatter(minutes, scores, s=16, color=GREY, label="a trial")
        axes.step(minutes, np.maximum.accumulate(scores), where="post", color=BLUE, label="best so far")
        axes.set_xlim(0, 1.05 * max(minutes[-1], 0.01))
        figure.legend(loc="outside upper right", ncols=2)

    return plot("Score over time", "A line that is still rising suggests that more trials or minutes would help.", draw)


def _learning_curves(summary: Summary, scored: list[Trial], winner: Trial) -> Plot:
    def draw(figure: Figure) -> None:
        is_race = summary.strategy == "race"
        axes = _score_axes(figure, summary, "passes over the training data" if is_race else "epoch")
        for trial in [*scored[:CURVES_DRAWN], winner]:
            scores = [row.get(summary.score, np.nan) for row in trial.history]
            axes.plot(
                np.arange(1, len(scores) + 1) * (trial.params[PASSES] if is_race else 1),
                scores,
                color=GREY,
                linewidth=0.8,
            )
        axes.lines[-1].set(color=ORANGE, linewidth=2, marker="o", markersize=3, label=f"trial {winner.id}")
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        figure.legend(loc="outside upper right")

    return plot("Learning curves", f"A line for each of the best {min(len(scored), CURVES_DRAWN)} trials.", draw)


def _pareto(summary: Summary, scored: list[Trial], winner: Trial, other: str) -> Plot:
    def draw(figure: Figure) -> None:
        axes = _score_axes(figure, summary, spoken(other))
        points = {t.id: (t.metrics[other], t.metrics[summary.score]) for t in scored if other in t.metrics}
        front = sorted(points[number] for number in summary.pareto if number in points)
        axes.plot(*np.transpose(list(points.values())).reshape(2, -1), ".", markersize=8, color=GREY, label="a trial")
        if front:
            joined = "-" if len(summary.objectives) == 2 and other in COSTS else ""
            axes.plot(*np.transpose(front), f"o{joined}", drawstyle="steps-post", color=BLUE, label="Pareto front")
        if winner.id in points:
            axes.plot(*points[winner.id], "*", markersize=13, color=ORANGE, label=f"trial {winner.id}")
        if other in summary.limits:
            axes.axvline(summary.limits[other], color="black", linestyle=":", label="limit")
        axes.xaxis.set_major_formatter("{x:,.6g}" if other in COSTS else PercentFormatter(1))
        axes.xaxis.set_major_locator(MaxNLocator(5))
        figure.legend(loc="outside upper right", ncols=4, columnspacing=0.8, handletextpad=0.3)

    if summary.pareto:
        return plot("Pareto front", "No other trial within the limits beats these on every objective.", draw)
    return plot("Score against size", "Name a cost in search.objectives to search for a Pareto front.", draw)


def _importance(summary: Summary) -> Plot:
    def draw(figure: Figure) -> None:
        axes = figure.add_subplot(xlabel="share of importance")
        axes.barh(list(short_names(summary.importance).values()), list(summary.importance.values()), 0.6, color=BLUE)
        axes.invert_yaxis()
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))

    caption = "How much each setting sets the best trials apart, by PED-ANOVA. With few trials it is only a hint."
    return plot("Parameter importance", caption, draw)


def _by_train_size(summary: Summary, scored: list[Trial]) -> Plot:
    def draw(figure: Figure) -> None:
        axes = _score_axes(figure, summary, "training recordings")
        lines: dict[str, dict[int, float]] = {}
        for trial in scored:
            cell = summary.grid[trial.cell]
            line = lines.setdefault(describe_params(cell, [path for path in cell if path != TRAIN_SIZE]), {})
            line[cell[TRAIN_SIZE]] = max(line.get(cell[TRAIN_SIZE], 0), trial.metrics[summary.score])
        for name, line in lines.items():
            axes.plot(*np.transpose(sorted(line.items())), "o-", label=name)
        axes.set_xscale("log")
        axes.set_xticks(sorted({size for line in lines.values() for size in line}))
        axes.xaxis.set(major_formatter=EngFormatter(sep=""), minor_formatter=NullFormatter())
        if len(lines) > 1:
            axes.legend()

    return plot("Score against training size", "The best trial at each size. The subsets are nested.", draw)
