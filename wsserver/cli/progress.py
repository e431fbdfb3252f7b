"""Shows how far a long command has come, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic

from wsserver.cli.output import console, echo

# Where standard error is not a terminal, as in CI.
SECONDS_BETWEEN_LINES = 2.0


@contextmanager
def progress_bar(verb: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function that takes how many are done, and of how many. Its first call shows it."""
    if sys.stderr.isatty():
        from rich.progress import BarColumn, Progress, TimeElapsedColumn

        columns = verb, BarColumn(), "{task.completed:,} of {task.total:,}", TimeElapsedColumn()
        with Progress(*columns, console=console(stderr=True), transient=True) as bar:
            task = bar.add_task("", total=0, visible=False)
            yield lambda done, total: bar.update(task, completed=done, total=total, visible=True)
        return
    next_line_at = monotonic() + SECONDS_BETWEEN_LINES

    def advance(done: int, total: int) -> None:
        nonlocal next_line_at
        if done < total and monotonic() >= next_line_at:
            next_line_at = monotonic() + SECONDS_BETWEEN_LINES
            echo(f"{verb}: {done:,} of {total:,}", stderr=True)

    yield advance
