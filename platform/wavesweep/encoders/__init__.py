"""One file per encoder. Importing a file here registers it."""

from wavesweep.encoders import curve, logmel, mfcc

__all__ = ["curve", "logmel", "mfcc"]
