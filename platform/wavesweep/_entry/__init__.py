"""Modules that `python -m platform.NAME` runs."""
