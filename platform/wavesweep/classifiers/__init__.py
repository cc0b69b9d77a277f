"""One file per classifier. Importing a file here registers it."""

from wavesweep.classifiers import res8

__all__ = ["res8"]
