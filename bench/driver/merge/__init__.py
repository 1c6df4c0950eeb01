"""Measures the merge on synthetic runs whose answers are known."""
