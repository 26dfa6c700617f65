"""Fingerprints, running what is stale, and publishing the results."""
