"""One file per encoder. Importing a file here registers it."""

from wavesweep.encoders import curve, embedding, firwin, logmel, mfcc, pretrained, quanvolution, tfidf

__all__ = ["curve", "embedding", "firwin", "logmel", "mfcc", "pretrained", "quanvolution", "tfidf"]
