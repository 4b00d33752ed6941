"""Spaces, samplers and early stopping: pure decisions, no I/O."""
