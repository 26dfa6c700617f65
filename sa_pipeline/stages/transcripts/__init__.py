"""Each draft, checked against its clip."""
