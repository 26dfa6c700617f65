"""Who speaks when, and the draft of what they say."""
