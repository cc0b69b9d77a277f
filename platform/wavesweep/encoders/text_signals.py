"""Two ways to make a post a signal of (channels, steps), for a filter bank to read."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from wavesweep.core.encoder import Signal
from wavesweep.core.text_step import TextStep
from wavesweep.encoders.vocabulary import Vocabulary, inverse_document_frequency

FOLDS = 10
PRIOR_POSTS = 100.0
RELEASED_STEPS, RELEASED_SPAN = 1024, 5


class ClassTfidf(TextStep):
    """A step per word and a channel per class.

    A training post is looked up in a table made without its fold. In the whole table its own label would show, and
    the network would learn to trust rare words far more than they deserve.
    """

    table: Tensor

    def __init__(self, signal: Signal, vocabulary: int) -> None:
        super().__init__()
        self.shape = (signal.classes, -(-signal.samples // 2))  # a word and a space take two bytes at least
        self.vocabulary = Vocabulary(vocabulary)
        self.register_buffer("table", torch.zeros(vocabulary, signal.classes))
        self._fold_of: dict[str, int] = {}

    def fit(self, posts: Sequence[str], labels: np.ndarray, groups: np.ndarray) -> None:
        self.vocabulary.fit(posts)
        folds = np.unique(groups, return_inverse=True)[1] % FOLDS
        self._fold_of = dict(zip(posts, folds.tolist(), strict=True))
        words, owners = (each.cpu().numpy() for each in self.vocabulary.once_a_post(posts))
        counts = np.zeros((FOLDS, *self.table.shape), np.float32)
        np.add.at(counts, (folds[owners], words, labels[owners]), 1)
        whole = counts.sum(0)
        self.table.copy_(_weights(whole, len(posts)))
        others = [_weights(whole - counts[fold], int((folds != fold).sum())) for fold in range(FOLDS)]
        self._without_fold = torch.stack(others).to(self.table.device)

    def signal(self, posts: Sequence[str]) -> Tensor:
        words, owners, places = self.vocabulary.look_up(posts)
        if self.training and self._fold_of:
            folds = torch.tensor([self._fold_of[post] for post in posts], device=words.device)
            values = self._without_fold[folds[owners], words]
        else:
            values = self.table[words]
        classes, steps = self.shape
        signal, fits = values.new_zeros(len(posts), steps, classes), places < steps
        signal[owners[fits], places[fits]] = values[fits]
        return signal.transpose(1, 2)


def _weights(counts: np.ndarray, posts: int) -> Tensor:
    """From the posts of each class that hold each word: the logarithm of the word's frequency in the class over its
    frequency in all, times its inverse document frequency. A rare word is drawn towards zero."""
    in_class = torch.from_numpy(counts)
    in_all, shares = in_class.sum(1, keepdim=True), (in_class.sum(0) + 1) / (in_class.sum() + in_class.shape[1])
    frequency = ((in_class / shares + PRIOR_POSTS) / (in_all + PRIOR_POSTS)).log()
    weights = frequency * inverse_document_frequency(in_all, posts)
    power = (in_all * weights.square()).mean(1).sum() / in_all.sum().clamp_min(1)
    return weights / power.sqrt().clamp_min(1e-6)  # so that a small corpus gives as strong a signal as a large one


class ReleasedEncoding(TextStep):
    """What the paper's code computes. It records how often characters repeat, and not which they are."""

    shape = (3, RELEASED_STEPS)
    corpus_length: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("corpus_length", torch.ones(()))

    def fit(self, posts: Sequence[str], labels: np.ndarray, groups: np.ndarray) -> None:
        self.corpus_length.fill_(sum(map(len, posts)))

    def signal(self, posts: Sequence[str]) -> Tensor:
        read = RELEASED_STEPS // RELEASED_SPAN + RELEASED_SPAN  # later characters are cropped
        characters = torch.from_numpy(np.array(posts, f"U{read}").view(np.int32).reshape(len(posts), read))
        spans = functional.pad(characters, (0, RELEASED_SPAN - 1)).unfold(1, RELEASED_SPAN, 1)
        present = spans > 0
        repeats = (spans[..., None] == spans[..., None, :]).sum(3)
        lengths = torch.tensor([float(len(post)) for post in posts])[:, None, None]
        shares = repeats / present.sum(2, keepdim=True)
        values = torch.stack([shares, (lengths / repeats).log(), (self.corpus_length.cpu() / repeats).log()], 3)

        present, steps = present.flatten(1), present.flatten(1).cumsum(1)
        signal = torch.zeros(len(posts), read * RELEASED_SPAN + 2, 3)
        signal[present.nonzero()[:, 0], steps[present]] = values.flatten(1, 2)[present]
        signal[:, 0], signal[torch.arange(len(posts)), steps[:, -1] + 1] = -1, -2
        return signal[:, :RELEASED_STEPS].transpose(1, 2)
