"""Keeps a worker process from outliving a parent that was killed."""

import multiprocessing
import os
import threading


def end_with_parent() -> None:
    threading.Thread(target=_exit_after_parent, daemon=True).start()


def _exit_after_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
