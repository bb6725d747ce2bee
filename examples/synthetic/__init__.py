"""Generators of synthetic captures, for the sample, the tests and the benchmark."""
