"""What is measured before labeling: prosody, emotion, sound events."""
