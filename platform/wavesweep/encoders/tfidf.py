"""Ordinary TF-IDF, a number for each word of the vocabulary. With `logistic` it is the usual baseline for text."""

from collections.abc import Sequence

import numpy as np
import torch
from pydantic import Field
from torch import Tensor
from torch.nn import functional

from wavesweep.core.encoder import Encoder, EncoderConfig, Signal
from wavesweep.core.registry import register_encoder
from wavesweep.core.text_step import TextStep
from wavesweep.encoders.vocabulary import Vocabulary, inverse_document_frequency


class TfidfConfig(EncoderConfig):
    vocabulary: int = Field(8000, ge=1, le=1_000_000)
    """The commonest training words that are kept."""


class BagOfWords(TextStep):
    rarity: Tensor

    def __init__(self, vocabulary: int) -> None:
        super().__init__()
        self.shape = (vocabulary,)
        self.vocabulary = Vocabulary(vocabulary)
        self.register_buffer("rarity", torch.ones(vocabulary))

    def fit(self, posts: Sequence[str], labels: np.ndarray, groups: np.ndarray) -> None:
        self.vocabulary.fit(posts)
        holding = self.vocabulary.once_a_post(posts)[0].bincount(minlength=self.vocabulary.size)
        self.rarity.copy_(inverse_document_frequency(holding, len(posts)))

    def signal(self, posts: Sequence[str]) -> Tensor:
        words, owners, _ = self.vocabulary.look_up(posts)
        bag = self.rarity.new_zeros(len(posts), self.vocabulary.size)
        return functional.normalize(bag.index_put_((owners, words), self.rarity[words], accumulate=True))


@register_encoder("tfidf")
class TfidfEncoder(Encoder):
    """(batch, samples) of UTF-8 bytes → (batch, vocabulary), each row of length one."""

    Config = TfidfConfig
    inputs = ("text",)

    def __init__(self, config: TfidfConfig, signal: Signal) -> None:
        super().__init__(config, signal)
        self.prepare = BagOfWords(config.vocabulary)
        self.code_shape = self.prepare.shape
