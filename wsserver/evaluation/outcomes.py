"""The stored outcomes of each content's cases on a model, so that none is paid for twice."""

from collections import defaultdict
from collections.abc import Sequence

import orjson

from wsserver.db.database import Lane, Transaction
from wsserver.evaluation.case_run import is_conclusive
from wsserver.evaluation.verdicts import Tested
from wsserver.formatting import timestamp
from wsserver.results import Outcome, StoredOutcomes
from wsserver.sources.store.store import Store
from wsserver.tasks import in_reader_thread

MAX_STORED_BYTES = 512 * 1024
# For each prompt, besides those of the versions that have a label.
MOST_KEPT = 10
# Texts are cut to the first of these lengths at which all of a run fits.
_LENGTHS = (None, 16_000, 4000, 1000, 200, 40, 0)
# From this length down, an outcome also loses its calls and all but its first reason.
_BRIEF = 1000

# A row counts only until the next failure, which may be of a case that it has as passed.
_LOAD = (
    "SELECT outcomes FROM wsserver_outcomes AS stored "
    "LEFT JOIN wsserver_verdicts AS verdict USING (name, digest, model) "
    "WHERE name = ? AND digest = ? AND model = ? "
    "AND stored.failures = COALESCE(verdict.failures, 0)"
)
_SAVE = (
    "INSERT INTO wsserver_outcomes AS old (name, digest, model, failures, serial, outcomes) "
    "SELECT ?, ?, ?, ?, COALESCE(MAX(serial), 0) + 1, ? FROM wsserver_outcomes WHERE name = ? "
    "ON CONFLICT (name, digest, model) DO UPDATE SET failures = excluded.failures, "
    "serial = excluded.serial, outcomes = excluded.outcomes WHERE old.failures <= excluded.failures"
)
_UNLABELLED = (
    "name = ? AND digest NOT IN (SELECT digest FROM wsserver_versions "
    "JOIN wsserver_labels USING (name, version) WHERE name = ?)"
)
_FORGET = (
    f"DELETE FROM wsserver_outcomes WHERE {_UNLABELLED} AND serial <= (SELECT serial "
    f"FROM wsserver_outcomes WHERE {_UNLABELLED} ORDER BY serial DESC LIMIT 1 OFFSET {MOST_KEPT})"
)


async def load(store: Store, tested: Tested) -> StoredOutcomes:
    async with store.reading() as transaction:
        rows = await transaction.rows(_LOAD, *tested)
    stored: StoredOutcomes = orjson.loads(rows[0][0]) if rows else {}
    return stored


async def save(
    store: Store,
    tested: Tested,
    failures: int,
    keys: Sequence[str | None],
    outcomes: Sequence[Outcome],
    earlier: StoredOutcomes,
) -> None:
    """`failures` is the count on its verdict that the run knows of, its own included."""
    encoded = await in_reader_thread(encode, keys, outcomes, earlier)

    async def work(transaction: Transaction) -> None:
        await transaction.rows(_SAVE, *tested, failures, encoded, tested.name)
        await transaction.rows(_FORGET, *[tested.name] * 4)

    await store.database.write(Lane.UPKEEP, work)


def encode(keys: Sequence[str | None], outcomes: Sequence[Outcome], earlier: StoredOutcomes) -> str:
    by_case, now = defaultdict[int, list[Outcome]](list), timestamp()
    for outcome in outcomes:
        if "storedAt" in outcome:
            # The run may have taken only some of them.
            by_case[outcome["case"]] = [*earlier[str(keys[outcome["case"]])]]
        else:
            by_case[outcome["case"]].append({**outcome, "storedAt": now})
    # Of two cases that check the same, the one that failed is kept.
    ranked = sorted(by_case.items(), key=lambda at: any(o["status"] != "passed" for o in at[1]))
    new = {key: runs for index, runs in ranked if (key := keys[index])}
    judged = {k: runs for k, runs in new.items() if all(map(is_conclusive, runs))}
    for key, runs in judged.items():
        # A short run leaves a longer one's repeats only if they agree, and so hide nothing.
        if all(each["status"] == "passed" for each in (*runs, *earlier.get(key, ()))):
            runs += earlier.get(key, [])[len(runs) :]
    others = {key: runs for key, runs in earlier.items() if key not in new}
    for length in _LENGTHS:
        cut = {key: [_cut(each, length) for each in runs] for key, runs in judged.items()}
        for kept in (cut | others, cut):
            if len(encoded := orjson.dumps(kept)) <= MAX_STORED_BYTES:
                return encoded.decode()
    return "{}"


def _cut(outcome: Outcome, length: int | None) -> Outcome:
    if length is None:
        return outcome

    def shortened(text: str) -> str:
        return text[:length] + "..." * (len(text) > length)

    cut: Outcome = {**outcome}
    if length <= _BRIEF:
        cut["reasons"] = [*map(shortened, outcome["reasons"][:1])]
        cut.pop("toolCalls", None)
    if "answer" in cut:
        cut["answer"] = shortened(cut["answer"])
    return cut
