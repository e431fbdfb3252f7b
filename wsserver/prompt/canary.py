"""Which of a label's two versions a key gets. Servers and replicas share this code."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Generic, Literal, NamedTuple, TypeVar
from uuid import UUID

from wsserver.errors import InvalidArguments
from wsserver.prompt.means import FAILURES
from wsserver.prompt.model import Prompt

# A share is in basis points, so that no language's floats can make two readers disagree.
WHOLE = 10_000
MAX_KEY_LENGTH = 1024
# The author of the write that ends a canary which proved worse.
GUARD = "guard"
# The author of each step that a ramp takes by itself.
RAMP = "ramp"

Key = str | int | UUID
# A call with no key gets the base, and a chosen key gets the candidate. Neither is a random
# sample, so each is counted apart.
Side = Literal["base", "candidate", "keyless", "chosen"]
SIDES: tuple[Side, ...] = ("base", "candidate", "keyless", "chosen")

_Prompt = TypeVar("_Prompt", bound=Prompt, covariant=True)


def as_key(given: object) -> str | None:
    """None for no key. The error never holds the key."""
    if type(given) is str and 0 < len(given) <= MAX_KEY_LENGTH and given.isascii():
        return given
    if given is None or given == "":
        return None
    if isinstance(given, Key) and not isinstance(given, bool):
        # Not `str` of a subclass, which for an enum is its name.
        text = "".join(given) if isinstance(given, str) else str(given)
        if len(text) <= MAX_KEY_LENGTH and text.encode(errors="replace").decode() == text:
            return text
    raise InvalidArguments(
        f"Invalid key: it is an integer, a UUID, or text of up to {MAX_KEY_LENGTH:,} characters"
    )


def hash_of(salt: str, key: str) -> int:
    return int.from_bytes(sha256(f"{salt}:{key}".encode()).digest()[:8])


def key_sha256(key: str) -> str:
    """How a client names a chosen key, so that the key itself is never sent."""
    return sha256(key.encode()).hexdigest()


def chosen_hash(salt: str, key_sha256_hex: str) -> int:
    """How a chosen key is stored, and sent to replicas."""
    return hash_of(salt, key_sha256_hex)


class Plan(NamedTuple):
    """What a canary was told besides its share."""

    # The steps of its ramp, if it has one.
    shares: tuple[int, ...] = ()
    hold_seconds: float = 0
    is_paused: bool = False
    limits: tuple[str, ...] = ()
    # The `chosen_hash` of each key. Share one set: two equal ones are compared key by key.
    chosen: frozenset[int] = frozenset()

    @property
    def limit_on_failures(self) -> str | None:
        """The one that it was given, in place of the default."""
        return next((each for each in self.limits if each.startswith(f"{FAILURES}<")), None)


class Split(NamedTuple):
    """How a canary divides the keys. All the prompts of one release have the same."""

    # It stays while the share changes, so that widening keeps the keys that had the candidate.
    salt: str
    share: int
    # The revision that set this share. Outcomes are counted afresh from each.
    since: int
    is_guarded: bool
    plan: Plan = Plan()

    def is_candidates(self, hashed: int) -> bool:
        return hashed % WHOLE < self.share

    def side_of(self, key: str | None) -> Side:
        if key is None:
            return "keyless"
        if self.plan.chosen and chosen_hash(self.salt, key_sha256(key)) in self.plan.chosen:
            return "chosen"
        return "candidate" if self.is_candidates(hash_of(self.salt, key)) else "base"


class Candidate(NamedTuple, Generic[_Prompt]):
    prompt: _Prompt
    split: Split


@dataclass(frozen=True, slots=True, eq=False)
class Arm(Generic[_Prompt]):
    """One side of a canary. Its renders are counted under it, in place of its prompt."""

    prompt: _Prompt
    split: Split
    side: Side


class Canary(Generic[_Prompt]):
    __slots__ = ("_base", "_candidate", "_chosen", "_chosen_keys", "_keyless", "_salt", "_share")

    def __init__(self, base: _Prompt, candidate: Candidate[_Prompt]) -> None:
        split = candidate.split
        self._salt, self._share = split.salt, split.share
        self._chosen_keys = split.plan.chosen
        self._chosen = Arm(candidate.prompt, split, "chosen")
        self._base = Arm(base, split, "base")
        self._candidate = Arm(candidate.prompt, split, "candidate")
        self._keyless = Arm(base, split, "keyless")

    def pick(self, key: str | None) -> Arm[_Prompt]:
        """The arm of `Split.side_of`, written out since every render pays for it."""
        if key is None:
            return self._keyless
        if self._chosen_keys and chosen_hash(self._salt, key_sha256(key)) in self._chosen_keys:
            return self._chosen
        return self._candidate if hash_of(self._salt, key) % WHOLE < self._share else self._base


def percent_of(share: int) -> float:
    return share / (WHOLE // 100)


def share_of(percent: float) -> int:
    is_number = isinstance(percent, int | float) and not isinstance(percent, bool)
    share = round(percent * (WHOLE // 100)) if is_number and 0 < percent <= 100 else 0
    if share == 0 or abs(percent_of(share) - percent) > 1e-9:
        raise InvalidArguments(
            "--percent is a number from 0.01 to 100, with up to two decimals; "
            "to end a canary, roll it back"
        )
    return share
