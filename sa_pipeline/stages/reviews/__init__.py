"""The Review agent."""
