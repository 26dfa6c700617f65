"""The audio with its noise removed."""
