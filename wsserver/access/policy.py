"""The rules that bind every write to a store, whichever node it comes through."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Self

import orjson

from wsserver.access.rules import SignInRules
from wsserver.errors import SetupError
from wsserver.prompt.names import LATEST, PRODUCTION
from wsserver.results import Json

_LABEL_PATTERN = re.compile(r"[A-Za-z*?][A-Za-z0-9._*?-]{0,63}")


@dataclass(frozen=True, kw_only=True)
class Policy:
    # Patterns of the labels that only the scope promote may move.
    protected: tuple[str, ...] = (PRODUCTION,)
    requires_tests: bool = False
    requires_approval: bool = False
    sign_in: SignInRules = field(default_factory=SignInRules)

    def protects(self, label: str) -> bool:
        return label != LATEST and any(fnmatchcase(label, each) for each in self.protected)

    def adding(self, protect: Iterable[str], requires_tests: bool) -> Self:
        patterns = [protect] if isinstance(protect, str) else [*protect]
        for pattern in patterns:
            _check_pattern(pattern)
        return replace(
            self,
            protected=(*dict.fromkeys([*self.protected, *patterns]),),
            requires_tests=self.requires_tests or requires_tests,
        )

    def unprotecting(self, patterns: Iterable[str]) -> Self:
        kept = self.protected
        for pattern in dict.fromkeys(patterns):
            if pattern == PRODUCTION:
                raise SetupError(f"{PRODUCTION} is always protected")
            if pattern not in kept:
                raise SetupError(
                    f"--unprotect takes a pattern as the policy has it ({', '.join(kept)}), "
                    f"not {pattern!r}"
                )
            kept = tuple(each for each in kept if each != pattern)
        return replace(self, protected=kept)

    def as_json(self) -> Json:
        return {
            "protected": [*self.protected],
            "requireTests": self.requires_tests,
            "requireApproval": self.requires_approval,
            **self.sign_in.as_json(),
        }

    @classmethod
    def decode(cls, stored: str | None) -> Self:
        if stored is None:
            return cls()
        document = orjson.loads(stored)
        return cls(
            protected=(*document["protected"],),
            requires_tests=document["requireTests"],
            requires_approval=document["requireApproval"],
            sign_in=SignInRules.from_json(document),
        )


def _check_pattern(pattern: str) -> None:
    if pattern == LATEST:
        raise SetupError(f"--protect cannot cover {LATEST}, which every new version moves")
    if not _LABEL_PATTERN.fullmatch(pattern):
        raise SetupError(
            f"--protect takes one label, in which * and ? are wildcards, not {pattern!r}"
        )
