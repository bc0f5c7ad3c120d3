"""Trains the shipped models and rebuilds docs/results.md, from cached runs of the program."""
