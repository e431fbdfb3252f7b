"""Changes a store's tokens and policy as the commands do. A missing store is made."""

from dataclasses import replace

import orjson

from tests.support import wsserver
from wsserver.access import admin, table, tokens
from wsserver.cli.store import opened_store
from wsserver.db.database import Lane


async def create_token(store, name, scope="read", prefixes=None, **terms):
    """Returns the secret. The terms are `label`, `reports`, and `lifetime` in seconds."""
    token, secret = tokens.new(name, scope, prefixes, **terms)
    async with opened_store(str(store), may_create=True) as database:
        await admin.create(database, token)
    return secret


async def revoke_token(store, name):
    async with opened_store(str(store)) as database:
        assert any(await admin.revoke(database, name))


async def set_policy(store, **fields):
    """The fields are those of Policy, such as `requires_approval`."""
    async with opened_store(str(store), may_create=True) as database:
        await table.change_policy(database, "test", lambda policy: replace(policy, **fields))


async def sql(store, statement, *values):
    async with opened_store(str(store)) as database:
        return await database.write(Lane.WRITES, lambda each: each.rows(statement, *values))


async def printed(*arguments, **options):
    """The output of a command that succeeds."""
    done = await wsserver(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


async def refused(*arguments, **options):
    """The error of a command that fails."""
    done = await wsserver(*arguments, **options)
    assert (done.returncode, done.stdout) == (1, ""), done.stderr
    return done.stderr


async def as_json(*arguments, **options):
    return orjson.loads(await printed(*arguments, "--json", **options))
