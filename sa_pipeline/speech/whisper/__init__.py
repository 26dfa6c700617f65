"""Recognition with Whisper."""
