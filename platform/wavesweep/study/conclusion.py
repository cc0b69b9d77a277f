"""Once the winner is fixed: compare it with the other finalists, and only then read the test data."""

from functools import cached_property

import numpy as np
import torch

from wavesweep.bundle.store import load_bundle
from wavesweep.core.errors import RunError
from wavesweep.core.folder import Folder
from wavesweep.core.model import Model
from wavesweep.core.spreadsheet import to_csv
from wavesweep.evaluation.costs import latency_ms, macs, sizes
from wavesweep.evaluation.examples import save_examples
from wavesweep.evaluation.false_alarms import has_negatives, listen_to
from wavesweep.evaluation.intervals import paired_difference
from wavesweep.evaluation.judge import Evidence
from wavesweep.evaluation.mistakes import Mistake, affordable, confident_mistakes
from wavesweep.evaluation.review import Scored, review
from wavesweep.evaluation.scoring import Feed
from wavesweep.evaluation.shift import shift_response
from wavesweep.evaluation.summary import Best, CellResult, EncoderResult, Finalist
from wavesweep.evaluation.trial import Params
from wavesweep.study.cell_table import CellTable
from wavesweep.study.contest import Contest
from wavesweep.study.job import VALIDATION_FILE, Job
from wavesweep.study.ranking import LATENCY, MACS
from wavesweep.study.selection import Entry, Selection


class Conclusion:
    def __init__(self, selection: Selection, folder: Folder) -> None:
        self.selection, self.folder, self.problem = selection, folder, selection.problem
        self.dataset, self.score = self.problem.dataset, self.problem.goal.score
        self.standings = [selection.standings(fold) for fold in selection.test_folds]
        self.winner = selection.winner()
        self._validations: dict[str, Scored] = {}
        self.model = self._load(selection.shipped())
        self.model.amend(decision=self._validated(self.winner.runs[0]).decision)
        self._feed = Feed(self.dataset, torch.device("cpu"))
        self._macs = macs(self.model)
        self._held_out = self.problem.partitions[self.winner.trial.test_fold].folds[0].validation
        self._test_scores: dict[str, np.ndarray] = {}
        if selection.confirm.test:
            # Counted before it is read, so that no crash can hide a look.
            selection.record.note("test_reads", selection.record.notes.get("test_reads", 0) + 1)

    def best(self) -> Best:
        winner, run = self.winner, self.winner.runs[0]
        latency = winner.trial.metrics[LATENCY] if self.problem.goal.needs(LATENCY) else latency_ms(self.model)
        assessed = {
            split: review(self.dataset, parts, self.dataset.classes, self.score) for split, parts in self._parts.items()
        }
        return Best(
            trial=winner.trial.id,
            params=winner.trial.params,
            seed=run.trial.seed,
            confirmed_seeds=len(winner.runs) * winner.confirmed,
            refitted=bool(self.selection.shipped().refit),
            validation=winner.validation,
            costs=sizes(self.model) | {MACS: self._macs, LATENCY: latency},
            decision=self.model.spec.decision,
            validation_detail=assessed["validation"],
            test=assessed.get("test"),
            shift=shift_response(self._load(run), self._feed, self._held_out, self._macs),
            mistakes=self._mistakes(),
        )

    def finalists(self) -> list[Finalist]:
        if not (self.selection.confirm.finalists and self.selection.seeds):
            return []
        return [self._finalist(entry, entries[0]) for entries in self.standings for entry in entries]

    def encoders(self) -> list[EncoderResult]:
        return Contest(self.selection, self._evidence, self._load).results()

    def cells(self, grid: list[Params]) -> list[CellResult]:
        return CellTable(self.selection, self._scores_on_test).rows(grid)

    def predictions_csv(self) -> str:
        classes, clips = self.dataset.classes, self.dataset.clips
        rows = [
            [clips[recording].name, split, clips[recording].label, answer, *map(float, row)]
            for split, parts in self._parts.items()
            for recordings, _, (scores, _), decision in parts
            for recording, row, answer in zip(recordings, scores, decision.answers(scores, classes), strict=True)
        ]
        return to_csv(["path", "split", "label", "predicted", *(f"score_{label}" for label in classes)], rows)

    def save_examples(self) -> None:
        save_examples(self.folder, self.model, self._feed, self._held_out)

    def seen_digests(self) -> tuple[list[str], list[str]]:
        """Of the recordings that trained or chose the shipped model, and of those that may have trained it."""
        shipped, digests = self.selection.shipped(), np.array(self.dataset.digests)
        fold = self.problem.training_folds(shipped.trial.test_fold, shipped.refit)[0]
        return digests[np.union1d(fold.train, fold.validation)].tolist(), digests[fold.train].tolist()

    def _mistakes(self) -> list[Mistake]:
        """Training data too, which holds most of the labels."""
        job = self.winner.runs[0]
        fold = self.problem.limited(self.problem.partitions[job.trial.test_fold].folds[:1], job.trial.params)[0]
        trained = affordable(self.dataset, fold.train, self._macs)
        scored = {"train": (trained, self._feed.scores(self.model, trained))}
        for split, parts in self._parts.items():
            recordings, scores = zip(*((part.recordings, part.evidence.scores) for part in parts), strict=True)
            scored[split] = np.concatenate(recordings), np.concatenate(scores)
        return confident_mistakes(self.dataset, scored)

    @cached_property
    def _parts(self) -> dict[str, list[Scored]]:
        parts = {"validation": [self._validated(self.winner.runs[0])]}
        if self.selection.confirm.test:
            parts["test"] = [self._tested(entries[0].runs[0]) for entries in self.standings]
        return parts

    def _evidence(self, run: Job) -> Evidence:
        return Evidence.unpack((self.folder / run.key).read(VALIDATION_FILE))

    def _validated(self, run: Job) -> Scored:
        """The thresholds are chosen anew, since their settings may have changed after the run."""
        if run.key not in self._validations:
            recordings, evidence = self.problem.partitions[run.trial.test_fold].validation, self._evidence(run)
            decision = self.problem.judge.decide(self.dataset, recordings, evidence)
            self._validations[run.key] = Scored(recordings, self.dataset.labels[recordings], evidence, decision)
        return self._validations[run.key]

    def _tested(self, run: Job) -> Scored:
        recordings, decision = self.problem.partitions[run.trial.test_fold].test, self._validated(run).decision
        heard = None
        if has_negatives(self.dataset):
            model = self._load(self.selection.tested(run))
            heard = listen_to(model, self.dataset, recordings, decision.asked.hold_off, self._feed.device)
        return Scored(recordings, self.dataset.labels[recordings], Evidence(self._scores_on_test(run), heard), decision)

    def _scores_on_test(self, run: Job) -> np.ndarray:
        if run.key not in self._test_scores:
            model, partition = self._load(self.selection.tested(run)), self.problem.partitions[run.trial.test_fold]
            self._test_scores[run.key] = self._feed.scores(model, partition.test)
        return self._test_scores[run.key]

    def _load(self, job: Job) -> Model:
        if job.refit and not self.selection.finished(job):
            error = self.selection.record.reruns[job.key].error
            raise RunError(f"Trial {job.trial.id} failed when it was refitted on more data: {error}")
        return load_bundle(self.folder / job.key, trust_code=True)[1]

    def _finalist(self, entry: Entry, winner: Entry) -> Finalist:
        finalist = Finalist(
            trial=entry.trial.id,
            test_fold=entry.trial.test_fold,
            seeds=[run.trial.seed for run in entry.runs],
            scores=[run.trial.metrics[self.score] for run in entry.runs],
            validation=entry.validation,
            error=entry.error,
        )
        if entry is not winner and not entry.error:
            recordings = self.problem.partitions[entry.trial.test_fold].validation
            labels, groups = self.dataset.labels[recordings], self.dataset.groups[recordings]
            ahead, behind = (
                np.array([self._evidence(run).scores.argmax(1) == labels for run in each.runs])
                for each in (winner, entry)
            )
            finalist.behind_winner = paired_difference(ahead, behind, labels, groups, self.score)
            finalist.tied_with_winner = not finalist.behind_winner.is_clear
        return finalist
