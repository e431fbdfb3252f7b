"""A receiver on loopback, and ways to look at a webhook's metrics and row."""

import asyncio
import json
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import aiohttp
import psycopg
from aiohttp import web
from prometheus_client.parser import text_string_to_metric_families

from tests.support import eventually, free_port, until

HIDDEN = "T0-hush-hush"


class Receiver:
    """Gives each of `replies` in turn, and then `usual`: a status, or an async handler."""

    def __init__(self):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}/{HIDDEN}"
        self.posts = []
        self.replies = []
        self.usual = 204
        self.proceed = asyncio.Event()

    async def __aenter__(self):
        self._runner = web.ServerRunner(web.Server(self._answer, handler_cancellation=True))
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self.port).start()
        return self

    async def __aexit__(self, *_):
        self.proceed.set()
        await self._runner.cleanup()

    async def hang(self, request):
        await self.proceed.wait()
        return web.Response()

    @property
    def revisions(self):
        return [post.event["data"]["revision"] for post in self.posts]

    async def has(self, count):
        await eventually(lambda: len(self.posts) >= count)
        return self.posts

    async def reaches(self, revision):
        await eventually(lambda: revision in self.revisions)
        return self.revisions

    async def _answer(self, request):
        body, headers = await request.read(), request.headers
        post = SimpleNamespace(body=body, event=json.loads(body), id=headers["webhook-id"])
        post.headers, post.target = dict(headers), request.raw_path
        self.posts.append(post)
        reply = self.replies.pop(0) if self.replies else self.usual
        return web.Response(status=reply) if isinstance(reply, int) else await reply(request)


async def metrics_text(server):
    async with aiohttp.ClientSession() as http, http.get(f"{server.http_url}/metrics") as reply:
        return await reply.text()


async def metrics(server, position=1):
    return {
        sample.name.removeprefix("wsserver_webhook_").removesuffix("_total"): sample.value
        for family in text_string_to_metric_families(await metrics_text(server))
        for sample in family.samples
        if sample.labels.get("webhook", "").startswith(f"{position}-")
    }


async def until_metrics(server, position=1, **expected):
    await until(lambda: metrics(server, position), lambda found: expected.items() <= found.items())


async def sql(store, statement):
    run = _in_postgres if store.startswith("postgresql://") else _in_sqlite
    return await asyncio.to_thread(run, store, statement)


def _in_postgres(store, statement):
    with psycopg.connect(store, autocommit=True) as database:
        cursor = database.execute(statement)
        return cursor.fetchall() if cursor.description else []


def _in_sqlite(store, statement):
    with closing(sqlite3.connect(store, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


async def until_sql(store, condition):
    await until(lambda: sql(store, f"SELECT 1 FROM wsserver_webhooks WHERE {condition}"), bool)


async def settled(store, revision):
    """Wait until the delivery of `revision` is saved, and the lease is given up."""
    await until_sql(store, f"revision = {revision} AND holder = ''")
