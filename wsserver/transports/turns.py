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
        self._backlog: deque[Work] = deque()

    def after_reads(self, work: Work) -> None:
        if not (self._answers or self._endings):
            self._loop.call_soon(self._end)
        self._answers.append(work)

    def at_end(self, work: Work) -> None:
        if not (self._answers or self._endings):
            self._loop.call_soon(self._end)
        self._endings.append(work)

    def when_free(self, work: Work) -> None:
        """All such work shares one time slice a turn, so no amount of it holds up a new call."""
        if not self._backlog:
            self._loop.call_soon(self._work_off)
        self._backlog.append(work)

    def _end(self) -> None:
        self._run(self._answers)
        endings, self._endings, self._answers = self._endings, [], []
        self._run(endings)

    def _work_off(self) -> None:
        backlog, pause_at = self._backlog, monotonic() + TIME_SLICE
        for _ in range(min(len(backlog), JOBS_PER_TURN)):
            # Taken out afterwards, so that work which adds more does not start a second round.
            self._run([backlog[0]])
            backlog.popleft()
            if monotonic() > pause_at:
                break
        if backlog:
            self._loop.call_soon(self._work_off)

    def _run(self, jobs: list[Work]) -> None:
        for work in jobs:
            try:
                work()
            except Exception as error:  # one connection's fault must not strand the others
                self._loop.call_exception_handler(
                    {"message": "A connection failed", "exception": error}
                )
