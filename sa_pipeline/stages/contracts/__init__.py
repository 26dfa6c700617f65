"""The Planning agent."""
