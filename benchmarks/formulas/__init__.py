"""Samples for benchmarks/matches.py. In each, `CASES` has a document and a function by label."""
