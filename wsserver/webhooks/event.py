"""The id and body of a revision's event. Both are the same on every node and at every try."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate

import orjson

from wsserver.results import Json, Move
from wsserver.webhooks import slack
from wsserver.webhooks.outbox import Entry

# Keeps the body under 100 kB, which common web frameworks accept by default.
MOST_BYTES_OF_MOVES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    body: bytes


def event_of(entry: Entry) -> Event:
    cursor, room = entry.cursor, MOST_BYTES_OF_MOVES // (2 if entry.proposed else 1)
    moves = _as_many_as_fit(entry.moves, room)
    data: Json = {
        "revision": cursor.revision,
        "author": entry.author,
        "action": entry.action,
        "message": entry.message,
        **({"accepted": entry.accepted} if entry.accepted else {}),
        "moves": moves,
        "omittedMoves": entry.move_count - len(moves),
    }
    if entry.approver:
        data["approver"] = entry.approver
    if proposal := entry.proposal:
        data["proposal"] = {"id": proposal.id, "author": proposal.author, "action": proposal.action}
    if proposal and entry.proposed:
        # Not under `moves`, which a receiver may act on without reading the type.
        proposed = _as_many_as_fit(entry.proposed, room)
        data["proposal"] |= {
            "accepted": proposal.accepted.split(),
            "moves": proposed,
            "omittedMoves": proposal.move_count - len(proposed),
        }
    body = {"type": entry.type, "timestamp": cursor.time, "data": data, **slack.message_of(entry)}
    # Hashed, because a stamp starts with the hash of its write's id.
    digest = hashlib.sha256(f"{cursor.revision} {cursor.stamp}".encode()).hexdigest()
    return Event(f"msg_{digest[:32]}", orjson.dumps(body))


def _as_many_as_fit(moves: Sequence[Move], room: int) -> Sequence[Move]:
    sizes = accumulate(len(orjson.dumps(move)) + 1 for move in moves)
    return moves[: sum(size <= room for size in sizes)]
