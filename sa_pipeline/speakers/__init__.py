"""Who speaks: within a window, a recording and a corpus."""
