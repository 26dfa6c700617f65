"""The Labeling agent."""
