"""One file per encoder. Importing a file here registers it."""

from wavesweep.encoders import curve

__all__ = ["curve"]
