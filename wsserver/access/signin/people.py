"""Who a verified JWT is about: a stable id, a name for the history, and the claims to keep."""

import json
import re
from collections.abc import Iterable
from dataclasses import dataclass

from wsserver.access.rules import PEOPLE, SignInRules
from wsserver.access.tokens import hash_of
from wsserver.results import Json

# Kept even if no rule names them yet, so that a new rule reaches those who are signed in.
_USUAL_CLAIMS = ("iss", "groups", "hd", "ref", "event_name")
_PLAIN_EMAIL = re.compile(r"[\w.+'-]{1,64}@[a-z0-9.-]{1,100}", re.ASCII)
_MOST_GROUPS_SHOWN = 10


@dataclass(frozen=True)
class Person:
    id: str
    # It has a colon, which no token's name has.
    name: str
    claims: dict[str, list[str]]
    # What the issuer left out, which may be why no rule matches.
    gaps: tuple[str, ...]

    @property
    def refusal(self) -> str:
        facts = [
            f"{claim}={','.join(values[:_MOST_GROUPS_SHOWN])[:400]}"
            for claim in ("groups", "repository_id", "ref", "event_name")
            if (values := self.claims.get(claim))
        ]
        who = f"{self.name} ({'; '.join(facts)})" if facts else self.name
        return ". ".join(
            [
                f"Unauthorized: no rule of this server's policy allows {who}",
                *self.gaps,
                "An administrator can add one with 'wsserver policy allow'",
            ]
        )


def person_in(verified: Json, audiences: Iterable[str], rules: SignInRules) -> Person:
    names = {*_USUAL_CLAIMS, *(claim for rule in rules.rules for claim in rule.conditions)}
    claims = {name: _texts(verified.get(name)) for name in names - {"email", "email_domain"}}
    claims["aud"] = [*audiences]
    # GitLab's name for it is `project_id`.
    claims["repository_id"] = _texts(verified.get("repository_id", verified.get("project_id")))
    gaps = []
    # Entra has no `email_verified`, and sends `xms_edov` if it is asked to.
    is_verified = "true" in _texts(verified.get("email_verified", verified.get("xms_edov")))
    if isinstance(email := verified.get("email"), str) and "@" in email:
        if is_verified:
            email = folded(email)
            claims |= {"email": [email], "email_domain": [email.rpartition("@")[2]]}
        else:
            gaps.append("The provider has not verified the email address, so it does not count")
    elsewhere = verified.get("_claim_names")
    if (isinstance(elsewhere, dict) and "groups" in elsewhere) or verified.get("hasgroups"):
        gaps.append(
            "The provider left out the groups, as Entra does past 200; have it send only those "
            "assigned to the application"
        )
    kept = {name: values for name, values in claims.items() if values}
    return Person(*_id_and_name(verified, kept), kept, (*gaps,))


def folded(address: str) -> str:
    """Only ASCII letters change, since `str.lower` turns the Kelvin sign into a k."""
    return address.encode(errors="replace").lower().decode()


def _id_and_name(verified: Json, claims: dict[str, list[str]]) -> tuple[str, str]:
    is_person = PEOPLE in claims["aud"]
    repository = claims.get("repository_id")
    if repository and not is_person:
        # All of a repository's jobs are one author, so that none can approve what another proposed.
        kind, subject = "ci", ["repository", *repository]
        shown = verified.get("repository") or verified.get("project_path") or repository[0]
    else:
        # Entra gives a person another `sub` in each application, and the same `oid` in all.
        is_entra = "tid" in verified and "oid" in verified
        kind, subject = "person", [verified["oid" if is_entra else "sub"]]
        shown = claims.get("email", [verified.get("preferred_username") or verified["sub"]])[0]
    digest = hash_of(json.dumps([verified["iss"], *subject]))[:32]
    if is_person and "email" in claims and _PLAIN_EMAIL.fullmatch(shown):
        return f"person:{digest}", f"person:{shown}"
    # Anyone may be able to choose such a name, so it never stands alone, or looks like an address.
    plain = re.sub(r"[^\w./-]", "_", str(shown)[:64], flags=re.ASCII)
    return f"person:{digest}", f"{kind}:{plain}~{digest[:12]}"


def _texts(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [
        each.encode(errors="replace").decode() if isinstance(each, str) else str(each).lower()
        for each in values
        if isinstance(each, str | int)
    ]
