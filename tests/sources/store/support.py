"""Reaches into a running store and its database."""

import asyncio
import re
import sqlite3
from contextlib import closing

from tests.timing import DEADLINE
from wsserver.registry import catalog_of


async def until(client, text, name="p"):
    changes = client.changes()
    async for change in changes:
        if name in [prompt.name for prompt in change.put] and (await client.get(name)).text == text:
            await changes.aclose()


async def execute(store, request, script):
    """In a thread, since a node in this event loop may hold a lock that the script needs."""
    if store.startswith("postgresql://"):
        script = re.sub(r"X'([0-9A-Fa-f]*)'", r"'\\x\1'", script).replace(" BLOB ", " BYTEA ")
        await asyncio.to_thread(request.getfixturevalue("cluster").sql, store, script)
    else:
        with closing(sqlite3.connect(store, timeout=DEADLINE, check_same_thread=False)) as database:
            await asyncio.to_thread(database.executescript, script)


def source_of(client):
    return catalog_of(client.registry).source


def snapshot_of(client):
    return catalog_of(client.registry).snapshot


def problem_of(client):
    return source_of(client).freshness().problem


def at_port(url, port):
    return re.sub(r":\d+/", f":{port}/", url)
