"""Readers that fill the record table, and the path from its rows to batches."""

from reidtools.datasets import readers, samplers, transforms

__all__ = ["readers", "samplers", "transforms"]
