"""Where the pages listen. Dagster's metadata links to the review page's usual port."""

import os
import socket

from sa_pipeline.errors import UsageError

HOST = "127.0.0.1"
REVIEW_PORT = 3001


def listen_on(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise UsageError(f"cannot listen on port {port} ({cause}): try --port") from error
