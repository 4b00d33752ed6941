"""Measurements of `sweep` beside its peers. Run them with `python -m benchmarks`."""
