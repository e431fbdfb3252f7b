"""What a run records. Times are in seconds on the system's clock, which every process shares."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class StoreState:
    """What `production` served from one commit on."""

    at: float
    revision: int
    stamp: str
    # The version and the start of the digest, and the keys that get a candidate, by name.
    prompts: dict
    is_restore: bool = False
    # A replica is sent nothing for a write to another label, and so keeps its revision.
    moves_production: bool = True
    # If the last move of `d` was a step of a canary: its row, with its author and its ramp's clock.
    step: dict | None = None


@dataclass
class Span:
    """A replica gave the same answers each time that it was asked, from `since` to `until`."""

    since: float
    until: float
    revision: int
    prompts: dict
    is_live: bool = True
    stale_reason: str | None = None


@dataclass
class FailedStart:
    replica: str
    at: float
    # "none", "intact" or "damaged".
    cache: str
    is_unavailable: bool
    error: str


@dataclass
class Rollback:
    """One wish to roll back. It is tried again for as long as the node is unavailable."""

    node: str
    since: float
    until: float
    receipt: dict | None = None
    # An error that no outage explains.
    refusal: str | None = None


@dataclass
class Outage:
    """A fault of a node, of its link to the database, or of the database."""

    target: str
    kind: str
    since: float
    until: float


@dataclass
class History:
    store: list = field(default_factory=list)
    # The spans of each life of each replica. A restart or a fork begins a new life.
    lives: dict = field(default_factory=dict)
    # The lives that should have caught up when the faults were over. One may never have begun.
    survivors: list = field(default_factory=list)
    failed_starts: list = field(default_factory=list)
    rollbacks: list = field(default_factory=list)
    outages: list = field(default_factory=list)
    # Processes that ended unasked.
    crashes: list = field(default_factory=list)
    # Whether one that had all its reports did not finish, once the faults were over.
    has_stuck_ramp: bool = False
    # When the last fault was started.
    last_fault_at: float = 0
    injected: Counter = field(default_factory=Counter)
    # Faults that met nothing to act on, such as a cut of a link with no connection.
    missed: Counter = field(default_factory=Counter)
    began: float = 0.0
    ended: float = 0.0
