"""Threads and progress bars for work done post by post."""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache

from joblib import cpu_count
from tqdm import tqdm

MAX_THREADS = 16  # each may hold a decoded photograph


@cache
def thread_count() -> int:
    return int(min(cpu_count(), MAX_THREADS))


def in_threads[Item, Result](
    work: Callable[[Item], Result], items: Iterable[Item], ahead: int = 0
) -> Iterator[Result]:
    """Map in order, a few items ahead of the consumer, so that memory stays flat."""
    threads = thread_count()
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[Result]] = deque()
        for item in items:
            pending.append(pool.submit(work, item))
            if len(pending) > 2 * threads + ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def progress[Item](
    items: Iterable[Item], title: str, total: int | None = None, quiet: bool = False
) -> Iterable[Item]:
    """Show a bar for work that lasts; in a log file it is redrawn only now and then."""
    interval = 0.2 if os.isatty(2) else 20
    bar: Iterable[Item] = tqdm(items, title, total, delay=2, mininterval=interval, disable=quiet)
    return bar
