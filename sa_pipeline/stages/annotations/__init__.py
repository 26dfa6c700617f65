"""The composed fields and the final record."""
