"""Orders the work of all connections within each turn of the event loop.

In a turn, every connection reads, then every one answers, and then every one writes. Doing one
kind of work at a time keeps it in the processor's caches, which is much faster.

A connection is in one of four states:

    idle       It has nothing to answer. A read makes it scheduled, or queued if it is the first.
    scheduled  It is in `after_reads`, and answers for up to TIME_SLICE in this turn. Then it is
               idle, or queued if it has messages left, or blocked if it must wait.
    queued     It is in `connection_setup` or `deferred`, with reading paused. Each of those two
               backlogs gets one TIME_SLICE a turn, however many connections are in it.
    blocked    Reading and answering are paused until the transport's write buffer drains, or
               its session is no longer busy with a slow message. Then it is queued.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic

from wsserver.tasks import TIME_SLICE

Work = Callable[[], None]

# A job may start a task that costs far more than the job did, so time alone is no bound.
JOBS_PER_TURN = 8


class Scheduler:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._answers: list[Work] = []
        self._endings: list[Work] = []
        # Separate, so that a busy connection never waits behind thousands that are opening.
        self.deferred = Backlog()
        self.connection_setup = Backlog()

    def after_reads(self, work: Work) -> None:
        if not (self._answers or self._endings):
            self._loop.call_soon(self._end)
        self._answers.append(work)

    def at_end(self, work: Work) -> None:
        if not (self._answers or self._endings):
            self._loop.call_soon(self._end)
        self._endings.append(work)

    def _end(self) -> None:
        _run(self._answers)
        endings, self._endings, self._answers = self._endings, [], []
        _run(endings)


class Backlog:
    """Work that shares one time slice a turn, so that no amount of it holds up a new call."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._jobs: deque[Work] = deque()

    def add(self, work: Work) -> None:
        if not self._jobs:
            self._loop.call_soon(self._work_off)
        self._jobs.append(work)

    def _work_off(self) -> None:
        jobs, pause_at = self._jobs, monotonic() + TIME_SLICE
        for _ in range(min(len(jobs), JOBS_PER_TURN)):
            # Taken out afterwards, so that work which adds more does not start a second round.
            _run([jobs[0]])
            jobs.popleft()
            if monotonic() > pause_at:
                break
        if jobs:
            self._loop.call_soon(self._work_off)


def _run(jobs: list[Work]) -> None:
    for work in jobs:
        try:
            work()
        except Exception as error:  # one connection's fault must not stop the others' work
            asyncio.get_running_loop().call_exception_handler(
                {"message": "A connection failed", "exception": error}
            )
