"""Labelled recordings: listed, decoded once, and split with no speaker on two sides."""
