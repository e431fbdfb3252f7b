"""The limits of a server. The command line makes a flag of each field."""

from dataclasses import dataclass, field, fields
from typing import TypeVar

from wsserver.errors import LimitExceeded, SetupError

MIB = 1024 * 1024

_Number = TypeVar("_Number", int, float)


def _limit(default: _Number, meaning: str) -> _Number:
    return field(default=default, metadata={"help": meaning})


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


@dataclass(frozen=True, slots=True, kw_only=True)
class Limits:
    max_message_bytes: int = _limit(4 * MIB, "Size of one incoming message.")
    max_batch_calls: int = _limit(500, "Calls in one batch.")
    max_render_bytes: int = _limit(16 * MIB, "Output for one incoming message, a batch included.")
    max_loop_steps: int = _limit(100_000, "Template work for one incoming message.")
    max_file_bytes: int = _limit(MIB, "Size of a prompt file or a partial.")
    max_attachment_bytes: int = _limit(4 * MIB, "Size of an attachment.")
    max_upload_bytes: int = _limit(256 * MIB, "Contents uploaded and not yet pushed.")
    max_suspended_calls: int = _limit(64, "Unanswered calls on one connection.")
    max_connections: int = _limit(20_000, "Open connections.")
    max_completion_rate: int = _limit(200, "Completions a second, for one client.")
    rate_limit: float = _limit(0.0, "Calls a second, for one token or address. 0 is no limit.")
    call_seconds: float = _limit(30.0, "How long a prompt written in Python may take.")
    stall_seconds: float = _limit(30.0, "How long a peer may stop reading, or stop mid-request.")
    drain_seconds: float = _limit(3.0, "How long a stopping server waits for unanswered calls.")

    def __post_init__(self) -> None:
        for limit in fields(self):
            value = getattr(self, limit.name)
            if not (value > 0 or value == limit.default):
                raise SetupError(f"{flag(limit.name)} must be more than 0")


def describe_limit(limits: Limits, name: str) -> str:
    """A limit's value and the flag that sets it, for the message that refuses."""
    return f"the limit is {getattr(limits, name):,} ({flag(name)})"


def exceeded(limits: Limits, name: str, what: str) -> LimitExceeded:
    data = {"limit": name, "value": getattr(limits, name)}
    return LimitExceeded(f"{what}: {describe_limit(limits, name)}", data=data)
