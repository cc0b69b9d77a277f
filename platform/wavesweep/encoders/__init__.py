"""One file per encoder. Importing a file here registers it."""

from wavesweep.encoders import curve, firwin, logmel, mfcc, tfidf

__all__ = ["curve", "firwin", "logmel", "mfcc", "tfidf"]
