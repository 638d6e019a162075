"""Running jobs on several threads while the calling thread watches for Cancel."""

import os
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from fitscope import progress

Job = TypeVar("Job")
Result = TypeVar("Result")

POLL_SECONDS = 0.02
STOP_SECONDS = 0.15


def thread_count(threads: int | None) -> int:
    """`threads`, or all the cores that this process may use."""
    if threads:
        return max(1, threads)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def spans(start: int, stop: int, size: int) -> list[range]:
    """Cut `range(start, stop)` into pieces of `size`."""
    size = max(1, size)
    return [range(first, min(first + size, stop)) for first in range(start, stop, size)]


def in_order(
    label: str, work: Callable[[Job, np.ndarray], Result], jobs: Sequence[Job], threads: int | None, brief: bool
) -> Generator[Result, None, None]:
    """Yield `work(job, stop)` for each job. Work should give up when `stop[0]` is set; its result is then dropped.

    `brief` says that a job takes only milliseconds, so that it needs no other thread in order to be cancelled.
    """
    stop = np.zeros(1, np.uint8)
    workers = min(thread_count(threads), len(jobs))
    if not jobs or (brief and workers == 1):
        for job in progress.steps(label, jobs):
            yield work(job, stop)
        return
    pool = ThreadPoolExecutor(workers, "forest")
    futures: deque[Future[Result]] = deque()
    try:
        for done in range(len(jobs)):
            # Enough to keep the workers busy, while few results wait in memory.
            futures.extend(pool.submit(work, job, stop) for job in jobs[done + len(futures) : done + 4 * workers])
            progress.report(label, done / len(jobs))
            while not wait([futures[0]], POLL_SECONDS).done:
                progress.report(label, done / len(jobs))
            yield futures.popleft().result()
    finally:
        stop[0] = 1
        running = [future for future in futures if not future.cancel()]
        # The sort of a huge column cannot be stopped, so it is left to end by itself.
        pool.shutdown(wait=not wait(running, STOP_SECONDS).not_done)


def run_all(
    label: str, work: Callable[[Job, np.ndarray], None], jobs: Sequence[Job], threads: int | None, brief: bool
) -> None:
    """`in_order` for work that writes its own results."""
    for _ in in_order(label, work, jobs, threads, brief):
        pass
