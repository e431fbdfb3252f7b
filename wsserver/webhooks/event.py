"""The id and body of a revision's event. Both are the same on every node and at every try."""

import hashlib
from dataclasses import dataclass
from itertools import accumulate

import orjson

from wsserver.webhooks import slack
from wsserver.webhooks.outbox import Entry

TYPE = "revision.created"
# Keeps the body under 100 kB, which common web frameworks accept by default.
MOST_BYTES_OF_MOVES = 64 * 1024


@dataclass(frozen=True, slots=True)
class Event:
    id: str
    body: bytes


def event_of(entry: Entry) -> Event:
    cursor = entry.cursor
    sizes = accumulate(len(orjson.dumps(move)) + 1 for move in entry.moves)
    moves = entry.moves[: sum(size <= MOST_BYTES_OF_MOVES for size in sizes)]
    data = {
        "revision": cursor.revision,
        "author": entry.author,
        "action": entry.action,
        "message": entry.message,
        **({"accepted": entry.accepted} if entry.accepted else {}),
        "moves": moves,
        "omittedMoves": entry.move_count - len(moves),
    }
    body = {"type": TYPE, "timestamp": cursor.time, "data": data, **slack.message_of(entry)}
    # Hashed, because a stamp starts with the hash of its write's id.
    digest = hashlib.sha256(f"{cursor.revision} {cursor.stamp}".encode()).hexdigest()
    return Event(f"msg_{digest[:32]}", orjson.dumps(body))
