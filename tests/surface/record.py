"""Records the public surface, and what some programs see, for later releases to keep.

At each release, once test_surface.py passes, run `python -m tests.surface.record`.
"""

import asyncio
import tempfile
from pathlib import Path

from tests.stored.answers import plain, save
from tests.surface import names, programs

LISTS = [
    names.python_names,
    names.default_addresses,
    names.flags,
    names.wire_methods,
    names.routes,
    names.metrics,
]
PROGRAMS = [
    programs.python_client,
    programs.python_release,
    programs.embedded_server,
    programs.javascript_client,
    programs.commands,
    programs.bridge_and_watch,
]
# Keys whose values differ between two runs, or are worded for people. Only their types are kept.
VARYING = {"time", "stamp", "nextCursor", "since", "plan", "id", "host", "pid", "node", "release"}
VARYING |= {"breaks", "why", "summary", "warnings", "instructions"}
VARYING |= {"serverInfo", "io.modelcontextprotocol/serverInfo"}


def file_of(observe):
    return Path(__file__).parent / f"recorded/{observe.__name__}.json"


async def observation(observe, work):
    seen = plain(await observe(work))
    return _stable(seen) if observe in PROGRAMS else seen


def _stable(value):
    if isinstance(value, list):
        return [*map(_stable, value)]
    if not isinstance(value, dict):
        return value
    varying = VARYING - {"id"} if "jsonrpc" in value else {*VARYING}
    if "code" in value or "severity" in value:  # an error, or a problem in a file
        varying.add("message")
    if "limits" in value:  # a status, whose version is the server's
        varying.add("version")
    if "release" in value and "host" not in value:  # a node, which is named by its host and port
        varying.add("name")
    return {
        key: type(each).__name__ if key in varying else _stable(each) for key, each in value.items()
    }


if __name__ == "__main__":
    for observe in LISTS + PROGRAMS:
        with tempfile.TemporaryDirectory() as work:
            save(file_of(observe), asyncio.run(observation(observe, Path(work))))
