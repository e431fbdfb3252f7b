"""The keys that have failed in a running canary, and the evidence that they add up to.

Whoever adds keys, or forgets them, first locks the canary's row of evidence. So no two nodes count
one key, and no key is added after the write that finishes the canary.
"""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping

from wsserver.canary.evidence import Evidence
from wsserver.db.database import Transaction, rows_for
from wsserver.prompt.canary import Side, Split
from wsserver.tasks import paced

_LOCK = (
    "INSERT INTO wsserver_evidence (salt) VALUES (?) "
    "ON CONFLICT (salt) DO UPDATE SET salt = excluded.salt"
)
_IS_RUNNING = """
    SELECT 1 FROM wsserver_steps JOIN wsserver_moves USING (id)
    JOIN wsserver_labels USING (name, label)
    WHERE salt = ? AND last_move = id AND event IN ('started', 'changed') LIMIT 1
"""
_SAVE_KEY = """
    INSERT INTO wsserver_failures (salt, hash, since, round) VALUES (?, ?, ?, ?)
    ON CONFLICT (salt, hash) DO UPDATE SET since = excluded.since, round = excluded.round
"""


async def lock(transaction: Transaction, salt: str) -> None:
    await transaction.rows(_LOCK, salt)


async def add(transaction: Transaction, split: Split, failed: Mapping[int, Side]) -> Counter[Side]:
    """`failed` is by hash, in the order that they failed. Returns those new to this share."""
    await lock(transaction, split.salt)
    inherited = await _take_from_schema_2(transaction, split)
    if not await transaction.rows(_IS_RUNNING, split.salt):
        return Counter()
    evidence = (await evidence_of(transaction, [split.salt])).get(split.salt) or Evidence()
    query = "SELECT hash, since, round FROM wanted JOIN wsserver_failures USING (salt, hash)"
    keys = ((split.salt, hashed) for hashed in inherited.keys() | failed.keys())
    found = rows_for(transaction, keys, {"salt": "TEXT", "hash": "BIGINT"}, query)
    known = {hashed: (since, last_round) async for hashed, since, last_round in found}
    new: Counter[Side] = Counter()
    async for hashed, side in paced({**inherited, **failed}.items()):
        since, last_round = known.get(hashed, (0, None))
        new[side] += since < split.since and hashed not in inherited
        last_round = evidence.add(split.share, side == "candidate", last_round)
        known[hashed] = max(since, split.since), last_round
    await transaction.for_each(_SAVE_KEY, ((split.salt, key, *at) for key, at in known.items()))
    query = "DELETE FROM wsserver_failures WHERE salt = ? AND round < ?"
    await transaction.rows(query, split.salt, evidence.oldest_round)
    query = "UPDATE wsserver_evidence SET rounds = ? WHERE salt = ?"
    await transaction.rows(query, evidence.encode(), split.salt)
    return new


async def forget(transaction: Transaction, salts: Iterable[str]) -> None:
    """For the write that finishes these canaries. Their buckets of metrics go too."""
    for salt in sorted(salts):
        await lock(transaction, salt)
        await transaction.rows("DELETE FROM wsserver_failures WHERE salt = ?", salt)
        await transaction.rows("DELETE FROM wsserver_failed_keys WHERE salt = ?", salt)
        await transaction.rows("DELETE FROM wsserver_buckets WHERE salt = ?", salt)


async def evidence_of(transaction: Transaction, salts: Collection[str]) -> dict[str, Evidence]:
    """By salt, for those that have any."""
    query = "SELECT salt, rounds FROM wanted JOIN wsserver_evidence USING (salt)"
    found = rows_for(transaction, ((salt,) for salt in salts), {"salt": "TEXT"}, query)
    return {salt: Evidence.decode(rounds) async for salt, rounds in found if rounds}


async def left_by_schema_2(transaction: Transaction) -> list[Split]:
    """Those with keys from before the migration, or from a node that has served on since."""
    query = """
        SELECT salt, COALESCE(MAX(share), 0), since
        FROM (SELECT DISTINCT salt, since FROM wsserver_failed_keys) AS counted
        LEFT JOIN wsserver_steps USING (salt, since) GROUP BY salt, since
    """
    return [Split(salt, share, since, True) for salt, share, since in await transaction.rows(query)]


async def _take_from_schema_2(transaction: Transaction, split: Split) -> dict[int, Side]:
    rows = "FROM wsserver_failed_keys WHERE salt = ? AND since = ?"
    found = await transaction.rows(f"SELECT hash {rows} ORDER BY hash", split.salt, split.since)
    if found:
        await transaction.rows(f"DELETE {rows}", split.salt, split.since)
    # A stored hash has lost its last bit. Where that would decide, the key counts for the base.
    return {
        hashed: "candidate" if split.is_candidates(hashed << 1 | 1) else "base"
        async for (hashed,) in paced(found)
    }
