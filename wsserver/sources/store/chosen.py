"""The salted hashes of a canary's chosen keys. They are kept only while it runs."""

import struct
from collections.abc import Collection, Iterable

from wsserver.db.database import Transaction, incomplete
from wsserver.sources.store.steps import Step

_HASH = struct.Struct(">Q")


def encode(hashes: Collection[int]) -> bytes:
    return b"".join(map(_HASH.pack, sorted(hashes)))


def decode(data: bytes) -> frozenset[int]:
    return frozenset(each for (each,) in _HASH.iter_unpack(data))


def with_hashes(step: Step, hashes: frozenset[int]) -> Step:
    split = step.split
    return step._replace(split=split._replace(plan=split.plan._replace(chosen=hashes)))


async def load(transaction: Transaction, salt: str) -> frozenset[int]:
    """For a running canary that has some."""
    for (data,) in await transaction.rows("SELECT data FROM wsserver_chosen WHERE salt = ?", salt):
        return decode(data)
    raise incomplete()


async def save(transaction: Transaction, last_steps: Iterable[Step]) -> None:
    """For the write that takes these steps, one of each canary."""
    for step in last_steps:
        is_new = step.keys and step.keys.fingerprint
        if is_new or not (step.keys and step.is_running):
            await transaction.rows("DELETE FROM wsserver_chosen WHERE salt = ?", step.split.salt)
        if is_new:
            query = "INSERT INTO wsserver_chosen (salt, data) VALUES (?, ?)"
            await transaction.rows(query, step.split.salt, encode(step.split.plan.chosen))
