"""Asks a process of its own about a text, where the answer could take for ever."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from typing import Any

from wsserver.evaluation.judging import Undecided

MATCH_SECONDS = 3.0


class Matcher:
    """The process starts at the first question, and answers one at a time."""

    def __init__(self) -> None:
        self._process: Process | None = None
        self._turn = asyncio.Lock()

    async def ask(self, kind: str, rule: Any, text: str) -> Any:
        """What `matching_process.answer` gives. Raises Undecided."""
        question = json.dumps([kind, rule, text, MATCH_SECONDS]).encode() + b"\n"
        async with self._turn:
            line = b""
            try:
                with suppress(ConnectionError):
                    line = await self._exchange(question)
            finally:
                # Also if it was cancelled, since the answer would go to the next question.
                if not line:
                    await self.close()
        if not line:
            raise Undecided(f"matching took over {MATCH_SECONDS:g} s, and was stopped")
        reply = json.loads(line)
        if "error" in reply:
            raise Undecided(reply["error"])
        return reply["answer"]

    async def _exchange(self, question: bytes) -> bytes:
        if self._process is None:
            # With our path and no other, so that it finds this very package.
            command = sys.executable, "-P", "-m", f"{__package__}.matching_process"
            environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
            self._process = await asyncio.create_subprocess_exec(
                *command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, env=environment
            )
        assert self._process.stdin
        assert self._process.stdout
        self._process.stdin.write(question)
        await self._process.stdin.drain()
        return await self._process.stdout.readline()

    async def close(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate(b"")
