"""A real server on a store, with a client for each author behind a proxy that can lose a reply."""

from contextlib import AsyncExitStack, asynccontextmanager
from itertools import count
from pathlib import Path
from tempfile import mkdtemp

import wsserver
from tests import support
from tests.access.stores import set_policy
from tests.proxy import Proxy
from tests.writes.choices import AUTHORS
from tests.writes.rules import INTERN
from tests.writes.state import PARTIAL
from wsserver.access import tokens
from wsserver.db.database import Lane
from wsserver.prompt.canary import hash_of
from wsserver.registry import node_of

# All that a write could change, apart from its uploads.
TABLES = """
    SELECT name, label, version, revision FROM wsserver_labels
    UNION ALL SELECT name, digest, version, is_unpushed FROM wsserver_versions
    UNION ALL SELECT 'head', stamp, 0, revision FROM wsserver_head
    UNION ALL SELECT 'writes', '', 0, COUNT(*) FROM wsserver_writes
    UNION ALL SELECT 'moves', '', 0, COUNT(*) FROM wsserver_moves
    UNION ALL SELECT 'steps', '', 0, COUNT(*) FROM wsserver_steps
    ORDER BY 1, 2
"""


async def run_sql(database, *statements):
    """The rows of each. A statement is its text, and then its values."""

    async def work(transaction):
        return [[*map(tuple, await transaction.rows(*each))] for each in statements]

    return await database.write(Lane.WRITES, work)


class Deployment:
    def __init__(self, store, scratch):
        self.store, self.scratch = store, Path(mkdtemp(dir=scratch))
        self.token_file = self.scratch / "tokens.json"
        scopes = {**dict.fromkeys(AUTHORS, "promote"), INTERN: "write"}
        self.tokens = {
            author: tokens.create(self.token_file, author, scope)
            for author, scope in scopes.items()
        }
        self.exits = AsyncExitStack()

    async def __aenter__(self):
        return self

    async def __aexit__(self, *_):
        await self.exits.aclose()

    async def restart(self, *, is_gated):
        await self.exits.aclose()
        await set_policy(self.store, requires_tests=is_gated)
        enter, registry = self.exits.enter_async_context, wsserver.Registry(store=self.store)
        server = await enter(wsserver.serve(registry, port=0, tokens=self.token_file))
        self.node = node_of(registry)
        self.reader = await enter(wsserver.connect(server.url, token=self.tokens[AUTHORS[0]]))
        self.proxies, self.clients = {}, {}
        for author, token in self.tokens.items():
            proxy = self.proxies[author] = await enter(Proxy(server.port))
            self.clients[author] = await enter(wsserver.connect(proxy.url, token=token))

    async def send(self, write, **options):
        """The receipt, or the error."""
        try:
            return await self._call(write, options)
        except wsserver.WsserverError as error:
            return error

    def _call(self, write, options):
        action, label, name = write.action, write.label, write.name
        if action == "guard":
            return self.node.end_canary(self.split(name, label), "It is worse")
        client = self.clients[write.author]
        if write.seen is not None:
            options["revision"] = write.seen
        if action == "push":
            return client.push(self._folder(write.texts), label=label, prune=write.prune, **options)
        if action == "publish":
            [(name, text)] = write.texts.items()
            base = write.origin and f"{name}@{write.origin}"
            return client.publish(name, text.source.file, label=label, base=base, **options)
        share = {"ramp": [write.percent]} if write.ramps else {"percent": write.percent}
        if action == "promote":
            return client.promote(f"{name}@{write.origin}", label, **share, **options)
        if action == "promote_all":
            return client.promote_all(write.origin, label, prune=write.prune, **share, **options)
        if action == "revert":
            label = None if write.target else label
            return client.revert(write.target, label=label, prune=write.prune, **options)
        if action == "archive":
            return client.archive(name, **options)
        return getattr(client, action)(name, label=label, **options)

    def _folder(self, texts):
        """A new one, which has never been pulled."""
        files = {f"{name}.md": text.source.file for name, text in texts.items()}
        for tone in {text.tone for text in texts.values()} - {None}:
            files[PARTIAL] = tone
        return support.write(Path(mkdtemp(dir=self.scratch)), files)

    def split(self, name, label):
        return self.node.catalog.snapshot.candidates[label][name].split

    def key_for_candidate(self, name, label):
        split = self.split(name, label)
        return next(k for k in map(str, count()) if split.is_candidates(hash_of(split.salt, k)))

    def sql(self, *statements):
        return run_sql(self.node.catalog.source.database, *statements)

    def tables(self):
        return self.sql([TABLES])

    @asynccontextmanager
    async def damaging(self, version):
        """Its own file reads as something else meanwhile."""
        change = "UPDATE wsserver_contents SET data = ? WHERE data = ?"
        if version:
            await self.sql([change, b"damaged", version.text.source.file.encode()])
        yield
        if version:
            await self.sql([change, version.text.source.file.encode(), b"damaged"])
