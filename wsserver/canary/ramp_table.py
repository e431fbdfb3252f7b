"""What the store keeps of a running ramp between its steps. It is written under the head's lock."""

from collections.abc import Collection
from typing import NamedTuple

import orjson

from wsserver.db.database import Transaction
from wsserver.results import Finding
from wsserver.sources.store.commit import Commit
from wsserver.sources.store.lasting import fingerprint_of
from wsserver.sources.store.steps import Step
from wsserver.tasks import paced


class RampState(NamedTuple):
    # Seconds since its last step, by the database's clock. They are whole, so up to 1 too many.
    age: int
    is_approved: bool
    # The kinds of wait that have been announced since that step.
    announced: list[str]
    # What refused the last try at its next step.
    refusal: list[Finding]


async def state_of(transaction: Transaction, salt: str) -> RampState | None:
    """None if the canary has no ramp, or a paused one, or has finished."""
    query = (
        f"SELECT {transaction.now} - stepped, is_approved, announced, refusal "
        "FROM wsserver_ramps WHERE salt = ?"
    )
    for age, is_approved, announced, refusal in await transaction.rows(query, salt):
        return RampState(age, bool(is_approved), announced.split(), orjson.loads(refusal))
    return None


async def accepted_for(transaction: Transaction, salt: str) -> set[str]:
    """The fingerprints of the findings that its last step went ahead with."""
    found = await transaction.rows("SELECT accepted FROM wsserver_ramps WHERE salt = ?", salt)
    return {each for (accepted,) in found for each in accepted.split()}


async def record_steps(
    commit: Commit, steps: Collection[Step], was_approved: bool, revision: int
) -> None:
    """For the write that takes them, once it has passed its checks."""
    transaction = commit.transaction
    for step in steps:
        query = "SELECT stepped FROM wsserver_ramps WHERE salt = ?"
        earlier = await transaction.rows(query, step.split.salt)
        await transaction.rows("DELETE FROM wsserver_ramps WHERE salt = ?", step.split.salt)
        # The hold runs on for as long as the figures do.
        stepped = int(earlier[0][0]) if earlier and step.split.since < revision else transaction.now
        if step.is_ramping:
            accepted = " ".join([fingerprint_of(each) async for each in paced(commit.findings)])
            await transaction.rows(
                "INSERT INTO wsserver_ramps (salt, stepped, is_approved, accepted, announced, "
                f"refusal) VALUES (?, {stepped}, ?, ?, '', '[]')",
                *(step.split.salt, int(was_approved or bool(commit.approver[0])), accepted),
            )


async def record_wait(transaction: Transaction, salt: str, state: RampState) -> None:
    await transaction.rows(
        "UPDATE wsserver_ramps SET announced = ?, refusal = ? WHERE salt = ?",
        *(" ".join(state.announced), orjson.dumps(state.refusal).decode(), salt),
    )
