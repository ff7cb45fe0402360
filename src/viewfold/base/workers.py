"""Running a function over many items on every core."""

import os
import warnings
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_MOST_THREADS = 4
_MOST_AT_ONCE = 32  # items to a thread: handing over a quick one costs as much as doing it

# joblib takes a worker that has loaded a large network or video for leaking, and replaces it.
warnings.filterwarnings("ignore", "A worker stopped while some jobs were given")


def map_in_processes(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield results in order. Callers need no `__main__` guard, and may pass closures."""
    import joblib

    if len(items) < 2:
        return map(function, items)
    parallel = joblib.Parallel(n_jobs=-1, return_as="generator", max_nbytes=None)
    folder = Path.cwd()
    return parallel(joblib.delayed(_call_in)(folder, function, item) for item in items)


def map_in_threads(function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
    """Yield results in order, for work that waits on a disk or on a library's own code."""
    size = min(_MOST_AT_ONCE, 1 + len(items) // _MOST_AT_ONCE)
    shares = (items[start : start + size] for start in range(0, len(items), size))
    with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as threads:
        yield from chain.from_iterable(threads.map(lambda few: list(map(function, few)), shares))


def _call_in(folder: Path, function: Callable[[T], R], item: T) -> R:
    os.chdir(folder)  # workers are reused, and the caller may have moved since they started
    return function(item)
