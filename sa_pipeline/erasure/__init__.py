"""Erasing a person: finding their speakers, and taking all that they said out of the home."""
