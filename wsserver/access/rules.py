"""The part of the policy that says who may sign in, and with what access."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Self

from wsserver.access.identity import Identity, Scope
from wsserver.access.tokens import hash_of
from wsserver.access.urls import check_secure
from wsserver.errors import SetupError
from wsserver.prompt.names import EVERYTHING, Prefixes, as_prefixes
from wsserver.results import Json

# What is kept of a verified JWT: each claim as a list of texts. signin/people.py makes it.
Claims = Mapping[str, Sequence[str]]

MAX_RULES = 500
GITHUB = "https://token.actions.githubusercontent.com"
GOOGLE = "https://accounts.google.com"
# In place of an audience: the token is for a person who signed in with a node's own provider.
PEOPLE = ""


@dataclass(frozen=True)
class Rule:
    issuer: str
    audience: str
    # All must hold.
    conditions: Mapping[str, str]
    scope: Scope
    prefixes: Prefixes = EVERYTHING

    def matches(self, claims: Claims) -> bool:
        if self.issuer not in claims["iss"] or self.audience not in claims["aud"]:
            return False
        wanted = self.conditions
        # A fork's pull request starts this event, and the job gets the ref of the base branch.
        if "pull_request_target" in claims.get("event_name", ()) and "event_name" not in wanted:
            return False
        # A private Google account can keep a company's address. Only a managed one has `hd`.
        if self.issuer == GOOGLE and "email_domain" in wanted and not claims.get("hd"):
            return False
        return all(
            any(fnmatchcase(each, value) for each in claims.get(claim, ()))
            if claim == "ref"
            else value in claims.get(claim, ())
            for claim, value in wanted.items()
        )

    @property
    def id(self) -> str:
        """The same for each rule about the same callers. It stays when other rules are removed."""
        return hash_of(repr([self.issuer, self.audience, *sorted(self.conditions.items())]))[:8]

    def __str__(self) -> str:
        conditions = " and ".join(f"{claim}={value}" for claim, value in self.conditions.items())
        access = ", ".join([str(self.scope), *(f"{each}*" for each in self.prefixes if each)])
        audience = f" for {self.audience}" if self.audience else ""
        return f"{conditions} ({access}), from {self.issuer}{audience}"

    def as_json(self) -> Json:
        return {
            "id": self.id,
            "issuer": self.issuer,
            "audience": self.audience or None,
            "claims": {**self.conditions},
            "scope": str(self.scope),
            "prefixes": [*self.prefixes],
        }

    @classmethod
    def from_json(cls, rule: Json) -> Self:
        scope, prefixes = Scope[rule["scope"].upper()], (*rule["prefixes"],)
        return cls(rule["issuer"], rule["audience"] or PEOPLE, rule["claims"], scope, prefixes)


@dataclass(frozen=True)
class SignInRules:
    rules: tuple[Rule, ...] = ()
    # The last `serve --oidc-issuer`, which is the issuer of a new rule that names none.
    provider: str | None = None

    def grant(self, person: Identity, claims: Claims) -> Identity | None:
        """The person with the access that their claims have now, or None if no rule matches.

        A caller has one scope. It is the widest that a rule gives, on the prompts of the rules that
        give it, since the prompts of the other rules were not meant to have that scope.
        """
        if not (matching := [rule for rule in self.rules if rule.matches(claims)]):
            return None
        scope = max(rule.scope for rule in matching)
        prefixes = as_prefixes(p for rule in matching if rule.scope is scope for p in rule.prefixes)
        why = f"the policy gives {person.name} the scope {scope}"
        return replace(person, scope=scope, prefixes=prefixes, why=why)

    def allowing(self, rule: Rule) -> Self:
        """The rule replaces one for the same callers."""
        self._check(rule)
        others = [each for each in self.rules if each.id != rule.id]
        if len(others) >= MAX_RULES:
            raise SetupError(f"A policy can have {MAX_RULES} rules; remove one first")
        return replace(self, rules=(*others, rule))

    def _check(self, rule: Rule) -> None:
        check_secure(rule.issuer, "--issuer")
        claims = rule.conditions.keys()
        if not claims - {"iss", "aud"}:
            raise SetupError(
                "Say whom to allow: --group, --email, --domain, --repository or --claim"
            )
        names_repository = "repository_id" in claims
        is_for_jobs = bool(rule.audience) and rule.issuer != self.provider
        needs_repository = rule.issuer == GITHUB or (
            (is_for_jobs or "ref" in claims) and "sub" not in claims
        )
        if needs_repository and not names_repository:
            others = "" if rule.issuer == GITHUB else ", or one account with --claim sub=SUBJECT"
            raise SetupError(
                f"Strangers may also get tokens from {rule.issuer}, so the rule must name a "
                f"repository with --repository ID{others}"
            )
        if names_repository and not rule.audience:
            raise SetupError("A rule for a repository needs --audience, the server's public URL")

    def as_json(self) -> Json:
        return {"provider": self.provider, "rules": [rule.as_json() for rule in self.rules]}

    @classmethod
    def from_json(cls, policy: Json) -> Self:
        return cls((*map(Rule.from_json, policy["rules"]),), policy["provider"])
