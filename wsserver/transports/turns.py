"""Shares the event loop's turns among the connections of a server.

In a turn, every connection reads, then every one answers, and then every one writes. Work of one
kind done back to back stays in the processor's caches, and is much faster.
"""

import asyncio
from collections import deque
from collections.abc import Callable
from time import monotonic

from wsserver.protocol.service import TIME_SLICE

Work = Callable[[], None]

# A job may start a task that costs far more than the job did, so time alone is no bound.
JOBS_PER_TURN = 8


class Turns:
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._answers: list[Work] = []
        self._endings: list[Work] = []
        # Apart, or a connection that once overran its slice would wait out a storm of arrivals.
        self.leftovers = Backlog()
        self.comings_and_goings = Backlog()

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
        except Exception as error:  # one connection's fault must not strand the others
            asyncio.get_running_loop().call_exception_handler(
                {"message": "A connection failed", "exception": error}
            )
