"""Words as numbers: the commonest words of the training posts, stored by checksum so that they fit in a tensor."""

import re
import zlib
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

WORD = re.compile(r"@?\w+(?:['\u2019]\w+)?|[^\w\s]{1,3}")
UNUSED = 2**32  # above every checksum


def checksums(posts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Of every word in order, and the number of each one's post. A run of punctuation is a word, as in :-)."""
    words = [WORD.findall(post.casefold()) for post in posts]
    sums = np.array([zlib.crc32(word.encode()) for post in words for word in post], np.int64)
    return sums, np.repeat(np.arange(len(posts)), [len(post) for post in words])


class Vocabulary(nn.Module):
    known: Tensor

    def __init__(self, size: int) -> None:
        super().__init__()
        self.size = size
        self.register_buffer("known", torch.full((size,), UNUSED))

    def fit(self, posts: Sequence[str]) -> None:
        words, counts = np.unique(checksums(posts)[0], return_counts=True)
        kept = np.sort(words[np.argsort(-counts, kind="stable")[: self.size]])
        self.known[: len(kept)] = torch.from_numpy(kept)

    def look_up(self, posts: Sequence[str]) -> tuple[Tensor, Tensor, Tensor]:
        """For each known word: its number, its post, and its place among all the words of that post."""
        sums, owners = (torch.from_numpy(each).to(self.known.device) for each in checksums(posts))
        numbers = torch.searchsorted(self.known, sums).clamp_max(self.size - 1)
        places = torch.arange(len(owners), device=owners.device) - torch.searchsorted(owners, owners)
        is_known = self.known[numbers] == sums
        return numbers[is_known], owners[is_known], places[is_known]

    def once_a_post(self, posts: Sequence[str]) -> tuple[Tensor, Tensor]:
        """Word numbers and their posts, with a post's repeats left out."""
        numbers, owners, _ = self.look_up(posts)
        pairs = (owners * self.size + numbers).unique()
        return pairs % self.size, pairs // self.size


def inverse_document_frequency(posts_with_word: Tensor, posts: int) -> Tensor:
    return ((1 + posts) / (1 + posts_with_word)).log() + 1
