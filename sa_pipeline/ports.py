"""Where the review page listens, unless told otherwise. Dagster's metadata links there."""

REVIEW_PORT = 3001
