"""The process around a command: its event loop, signals, open-file limit and log."""

import asyncio
import gc
import logging
import signal
import sys
from collections.abc import Coroutine
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import orjson

from wsserver.formatting import printable

if sys.platform == "win32":
    from asyncio import new_event_loop
else:
    import resource

    from uvloop import new_event_loop


def run_until_stopped(main: Coroutine[Any, Any, None]) -> None:
    """Ctrl-C or SIGTERM cancels `main`, which is a clean exit. A second one cuts that short."""

    async def stoppable() -> None:
        task = asyncio.create_task(main)
        if sys.platform != "win32":
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        with suppress(asyncio.CancelledError):
            await task

    with asyncio.Runner(loop_factory=new_event_loop) as runner:
        runner.run(stoppable())


def tune_interpreter() -> None:
    """For a process that is only a server, which one embedded in a program cannot assume."""
    # A full collection stops everything while it walks each prompt and connection. Calls and
    # connections leave it little to find, so it can be rare, and skip what was loaded at the start.
    gc.collect()
    gc.freeze()
    gc.set_threshold(700, 10, 200)
    # Once it has freed a block this large, glibc keeps smaller ones for reuse. Otherwise it hands
    # them back to the system after each batch, and the next one pays for every page again.
    bytes(8 * 1024 * 1024)
    # The loop releases the GIL at each write, and waits this long for a compiling thread to yield.
    sys.setswitchinterval(0.0005)


def allow_open_files(count: int) -> int:
    """How many of them the system allows. Shells often start at 1,024, well below that."""
    if sys.platform == "win32":
        return count
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = count if hard == resource.RLIM_INFINITY else min(count, hard)
    if 0 <= soft < wanted:
        try:
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        except (OSError, ValueError):
            return soft
    return wanted


class _ForPeople(logging.Formatter):
    def __init__(self) -> None:
        super().__init__("%(asctime)s %(levelname)-7s %(message)s", "%H:%M:%S")

    def format(self, record: logging.LogRecord) -> str:
        # Indented, so that no line of users' text can pass for a record of its own.
        return printable(super().format(record)).replace("\n", "\n    ")


class _AsJson(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = {
            "time": datetime.fromtimestamp(record.created, UTC),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": printable(super().format(record)),
        }
        return orjson.dumps(fields, option=orjson.OPT_UTC_Z).decode()


def log_to_stderr(format: str, level: str) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_AsJson() if format == "json" else _ForPeople())
    # Only ours: at lower levels, libraries log frames, which hold arguments and tokens.
    logging.basicConfig(handlers=[handler], level=max(logging.WARNING, _number(level)))
    logging.getLogger("wsserver").setLevel(_number(level))
    logging.captureWarnings(True)


def _number(level: str) -> int:
    return logging.getLevelNamesMapping()[level.upper()]
