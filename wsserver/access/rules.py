"""The part of the policy that says who may sign in, and with what access."""

from dataclasses import dataclass
from typing import Self

from wsserver.access.identity import Identity
from wsserver.results import Json


@dataclass(frozen=True)
class SignInRules:
    rules: tuple[Json, ...] = ()

    def grant(self, person: Identity, claims: Json) -> Identity | None:
        """The person with the access that their claims have now, or None if no rule matches."""
        return None

    def as_json(self) -> Json:
        return {"rules": [*self.rules]}

    @classmethod
    def from_json(cls, policy: Json) -> Self:
        return cls((*policy["rules"],))
