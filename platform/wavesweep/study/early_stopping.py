"""When a trial is too far behind to be worth finishing."""

import math
from collections.abc import Sequence

from wavesweep.evaluation.metrics import COSTS, SCORES, Metrics
from wavesweep.evaluation.trial import EPOCHS, Trial
from wavesweep.study.ranking import Goal

GRACE_SHARE = 1 / 3
GRACE_EPOCHS = 3
AFTER_WARMUP_SHARE = 0.15
MARGIN = 0.02
RIVALS_SHOWN = 50


def best_so_far(history: Sequence[Metrics], score: str) -> float:
    return max((row[score] for row in history if score in row), default=0.0)


def stop_reason(trial: Trial, cell_trials: Sequence[Trial], goal: Goal) -> str | None:
    """Stop if the trial would trail even after the largest late gain that any complete trial of its cell has made.

    Its best epoch so far counts and not its latest, and nothing is judged until well after the warm-up.
    """
    if any(each not in (*SCORES, *COSTS) for each in goal.objectives):
        return None  # a trial that trails on accuracy may lead on these
    planned, done = trial.params[EPOCHS], len(trial.history)
    grace = max(GRACE_SHARE, trial.params["training.warmup"] + AFTER_WARMUP_SHARE)
    if done < max(GRACE_EPOCHS, grace * planned) or done >= planned:
        return None
    complete = [other for other in cell_trials if other.status == "complete"]
    costs = [cost for cost in goal.objectives if cost in COSTS]
    # A cheaper trial may still belong on the Pareto front, however it scores.
    rivals = [
        other
        for other in goal.usable(complete)
        if all(other.metrics[cost] <= trial.metrics.get(cost, -math.inf) for cost in costs)
    ]
    if len(complete) < 2 or not rivals:
        return None
    leader = max(rivals, key=lambda other: other.metrics[goal.score])

    def share_of_errors_left(other: Trial) -> float:
        then = best_so_far(other.history[: max(1, done * len(other.history) // planned)], goal.score)
        return (1 - other.metrics[goal.score]) / (1 - then) if then < 1 else 1.0

    so_far = best_so_far(trial.history, goal.score)
    least_left = min(1.0, *map(share_of_errors_left, [leader, *complete[-RIVALS_SHOWN:]]))
    # The fewer the complete trials, the likelier that this one gains more than any of them did.
    hoped = 1 - (1 - so_far) * least_left ** (1 + 2 / len(complete))
    if hoped + MARGIN >= leader.metrics[goal.score]:
        return None
    return f"Stopped early: {so_far:.1%} after {done} of {planned} epochs is too far behind trial {leader.id}."
