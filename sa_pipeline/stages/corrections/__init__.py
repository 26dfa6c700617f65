"""People's corrections: made, placed on a timeline, and applied."""
