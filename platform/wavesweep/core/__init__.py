"""What every other layer builds on: the model and its two halves, settings, files and errors."""
