"""The review page: a loopback server, and the static modules that it serves."""
