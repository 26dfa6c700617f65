"""Where each segment lies in the stored audio. Exports read it."""
