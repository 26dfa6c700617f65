"""Data sets and timelines for other programs."""
