"""What a user would try first: MFCC statistics and a tuned scikit-learn SVM. `first_try.py STUDY_FOLDER`

It uses that finished study's own splits and folds. Where the study has read its test data, so does this, and it
gives the winner's lead with a paired interval.
"""

import csv
import sys
from pathlib import Path

import numpy as np
import torch
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from torchaudio.transforms import MFCC

from wavesweep.core.folder import Folder
from wavesweep.evaluation.intervals import paired_difference, score_interval
from wavesweep.evaluation.summary import Summary
from wavesweep.study.definition import define
from wavesweep.study.home import SAVED_FILE, earlier_deals
from wavesweep.study.locate import open_document
from wavesweep.study.problem import Problem

GRID = {"svc__C": [1, 10, 100], "svc__gamma": [0.001, 0.003, 0.01, 0.03]}


def statistics(problem: Problem) -> np.ndarray:
    """Each whole recording's mean and deviation of 20 coefficients, and of their steps."""
    dataset, rate = problem.dataset, problem.dataset.sample_rate
    mfcc = MFCC(rate, 20, melkwargs={"n_fft": 512, "win_length": rate // 40, "hop_length": rate // 100, "n_mels": 40})
    rows = []
    for row in dataset.table:
        samples = dataset.store.samples[row["offset"] : row["offset"] + row["length"]] * row["step"]
        frames = mfcc(torch.tensor(np.pad(samples, (0, max(0, 512 - len(samples)))), dtype=torch.float32))
        rows.append(torch.cat([part for each in (frames, frames.diff()) for part in torch.std_mean(each, 1)]))
    return torch.stack(rows).numpy()


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    workspace = Folder.local(folder.parent)
    summary = Summary.read(workspace, folder.name)
    problem = Problem.load(
        define(open_document(folder / SAVED_FILE, None, None)), earlier_deals(workspace, folder.name)
    )
    dataset, score, features = problem.dataset, problem.goal.score, statistics(problem)
    svm = make_pipeline(StandardScaler(), SVC(class_weight="balanced" if score == "balanced_accuracy" else None))
    validation, answers = [], []
    for partition in problem.partitions:
        folds = [(fold.train, fold.validation) for fold in partition.folds]
        search = GridSearchCV(svm, GRID, scoring=score, cv=folds, refit=False).fit(features, dataset.labels)
        validation.append(search.best_score_)
        svm.set_params(**search.best_params_).fit(features[partition.non_test], dataset.labels[partition.non_test])
        answers += [svm.predict(features[partition.test])] if summary.best.test else []
    print(f"MFCC and SVM on {dataset.source}: validation {score} {np.mean(validation):.1%}")
    if answers:
        test = np.concatenate([partition.test for partition in problem.partitions])
        labels, groups = dataset.labels[test], dataset.groups[test]
        with (folder / "predictions.csv").open(newline="", encoding="utf-8-sig") as file:
            ours = np.argmax([list(map(float, row[4:])) for row in csv.reader(file) if row[1] == "test"], 1) == labels
        right = np.concatenate(answers) == labels
        lead, (low, high) = (
            paired_difference(ours[None], right[None], labels, groups, score),
            score_interval(right, labels, groups, score),
        )
        value = getattr(summary.best.test, score) - lead.mean
        print(f"test {value:.1%} ({low:.1%} to {high:.1%}); the study scores {summary.best.test}")
        print("It leads by {:+.1%} ({:+.1%} to {:+.1%})".format(lead.mean, *lead.interval))
