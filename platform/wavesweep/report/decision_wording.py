"""What a model's thresholds give, in words."""

from wavesweep.core.decision import NONE, Decision
from wavesweep.evaluation.false_alarms import Listening
from wavesweep.evaluation.review import Review
from wavesweep.evaluation.screening import Screening

FEW_ALARMS = 10


def decision_sentences(review: Review, decision: Decision, side: str) -> list[str]:
    """`side` names the data that was reviewed."""
    sentences = []
    if review.screening:
        sentences.append(
            f"With the threshold set for {decision.asked.sensitivity:.0%} sensitivity to {decision.positive} on "
            f"validation data, {side} gives {_screened(review.screening, decision)}"
        )
    if (patients := review.patients) and patients.screening:
        pooled = f"Per patient, by the {decision.asked.patient_pooling} over their recordings"
        sentences.append(f"{pooled} and with a threshold of their own: {_screened(patients.screening, decision)}")
    elif patients:
        sentences.append(f"Per patient, it scores {str(patients).replace(' clips ', ' patients ')}.")
    if trade := review.at_threshold:
        rule = f"Below a score of {decision.threshold:.3g} it says {NONE}. " if decision.threshold else ""
        sentences.append(
            f"{rule}On {side}, {trade.no_answer:.1%} of the sounds get no answer, and {trade.wrong:.1%} of the "
            "answers are wrong."
        )
    return sentences + ([_listened(review.listening, decision, side)] if review.listening else [])


def _span(hours: float) -> str:
    return f"{hours:,.1f} hours" if hours >= 2 else f"{60 * hours:.3g} minutes"


def _screened(found: Screening, decision: Decision) -> str:
    is_short = found.sensitivity_at_threshold.interval[1] < decision.asked.sensitivity
    return (
        f"sensitivity {found.sensitivity_at_threshold} and specificity {found.specificity_at_threshold}, on "
        f"{found.positives:,} positive and {found.negatives:,} negative. ROC AUC is {found.roc_auc}."
    ) + " That sensitivity is clearly below the one asked for." * is_short


def _listened(found: Listening, decision: Decision, side: str) -> str:
    low, high = found.per_hour.interval
    asked = decision.asked.false_alarms_per_hour
    is_short = 0 < asked * found.hours < FEW_ALARMS
    doubt = f" To show {asked:g} an hour would take about {_span(FEW_ALARMS / asked)} of them." if is_short else ""
    return (
        f"Listening to {side}, it misses {found.misses} of {found.sounds:,} sounds, and raises {found.false_alarms:,} "
        f"false alarm{'s' * (found.false_alarms != 1)} in {_span(found.hours)} of negatives: "
        f"{found.per_hour.value:,.1f} an hour ({low:,.1f} to {high:,.1f}).{doubt}"
    )
