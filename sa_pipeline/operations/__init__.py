"""What users do to a home: annotate, backfill, compare, prune, serve."""
