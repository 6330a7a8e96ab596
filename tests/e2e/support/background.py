"""Clients that keep working while a test does something else."""

import contextlib
import itertools
import threading
from concurrent.futures import ThreadPoolExecutor

_MOST_STEPS = 100_000


@contextlib.contextmanager
def repeating(*steps):
    """Calls each `step(0)`, `step(1)`, ... on a thread of its own until the block ends.

    A step that raises ends its thread, and the error is raised when the block ends.
    """
    done = threading.Event()

    def repeat(step):
        for turn in itertools.takewhile(lambda _: not done.is_set(), range(_MOST_STEPS)):
            step(turn)

    with ThreadPoolExecutor(len(steps)) as pool:
        threads = [pool.submit(repeat, step) for step in steps]
        try:
            yield
        finally:
            done.set()
            for thread in threads:
                thread.result()
