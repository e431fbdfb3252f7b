"""The subcommands of `policy` that say who may sign in."""

from collections.abc import Callable
from dataclasses import replace
from typing import Annotated, Any, Literal

import typer

from wsserver.access import audit, table
from wsserver.access.identity import Scope, check_prefixes
from wsserver.access.policy import Policy
from wsserver.access.rules import GITHUB, PEOPLE, Rule, SignInRules
from wsserver.access.signin.people import folded
from wsserver.cli.options import Prefixes
from wsserver.cli.output import echo, warn
from wsserver.cli.store import StoreLocation, with_store
from wsserver.errors import SetupError
from wsserver.prompt.names import EVERYTHING, as_prefixes

MAX_VALUE_LENGTH = 500


def _option(flag: str, metavar: str, meaning: str) -> Any:
    return typer.Option(flag, metavar=metavar, help=meaning)


def allow(
    store: StoreLocation,
    scope: Annotated[
        Literal["read", "undo", "write", "promote"],
        typer.Option("--scope", case_sensitive=False, help="Each includes those before it."),
    ] = "read",
    prefixes: Prefixes = None,
    # Lists, so that a repeated flag is refused. Otherwise only its last value would count.
    group: Annotated[list[str] | None, _option("--group", "NAME", "In this group.")] = None,
    email: Annotated[
        list[str] | None, _option("--email", "ADDRESS", "With this verified address.")
    ] = None,
    domain: Annotated[
        list[str] | None, _option("--domain", "DOMAIN", "With a verified address there.")
    ] = None,
    repository: Annotated[
        list[str] | None, _option("--repository", "ID", "A CI job of this repository.")
    ] = None,
    ref: Annotated[
        list[str] | None, _option("--ref", "PATTERN", "On this ref, as refs/heads/main.")
    ] = None,
    claim: Annotated[
        list[str] | None, _option("--claim", "NAME=VALUE", "With any other claim.")
    ] = None,
    issuer: Annotated[
        str | None, _option("--issuer", "URL", "By default the server's provider, or GitHub.")
    ] = None,
    audience: Annotated[
        str | None, _option("--audience", "URL", "Take the issuer's JWTs that are made for this.")
    ] = None,
) -> None:
    """Give access to whoever meets all of these conditions."""
    for each in repository or ():
        if not (each.isascii() and each.isdigit()):
            raise SetupError(
                "--repository takes an id, since a name can pass to a stranger. For GitHub: "
                "gh api repos/OWNER/NAME --jq .id"
            )
    named = {
        "groups": group,
        "email": email,
        "email_domain": [each.removeprefix("@") for each in domain or ()],
        "repository_id": repository,
        "ref": ref,
    }
    pairs = [(name, value) for name, values in named.items() for value in values or ()]
    conditions = _conditions([*pairs, *(each.partition("=")[::2] for each in claim or ())])
    if prefixes:
        check_prefixes([*prefixes])
    confined_to = as_prefixes(prefixes) if prefixes else EVERYTHING

    def add(rules: SignInRules) -> SignInRules:
        if not (url := issuer or (GITHUB if repository else rules.provider)):
            raise SetupError("Pass --issuer, or first start a server with --oidc-issuer")
        rule = Rule(url, audience or PEOPLE, conditions, Scope[scope.upper()], confined_to)
        return rules.allowing(rule)

    # A rule that says all it needs can come before the first server.
    rules = _change(store, add, may_create=bool(issuer or repository))
    rule = rules.rules[-1]
    echo(f"Rule {rule.id}: {rule}")
    if not rule.audience and rules.provider not in (None, rule.issuer):
        warn(f"It allows no one while the server's provider is {rules.provider}")


def disallow(
    rule_id: Annotated[str, typer.Argument(metavar="RULE", help="As 'wsserver policy' shows it.")],
    store: StoreLocation,
) -> None:
    """Remove a rule. Whoever needed it loses access at once."""
    removed: list[Rule] = []

    def remove(rules: SignInRules) -> SignInRules:
        removed[:] = [rule for rule in rules.rules if rule.id == rule_id]
        if not removed:
            raise SetupError(f"There is no rule {rule_id}; 'wsserver policy' lists them")
        return replace(rules, rules=(*(rule for rule in rules.rules if rule.id != rule_id),))

    _change(store, remove, may_create=False)
    echo(f"Removed {removed[0]}")


def _conditions(pairs: list[tuple[str, str]]) -> dict[str, str]:
    conditions: dict[str, str] = {}
    for name, value in pairs:
        if not (name and value and len(name + value) <= MAX_VALUE_LENGTH):
            raise SetupError(
                f"A condition needs a name and a value, of {MAX_VALUE_LENGTH} characters at most"
            )
        if not (name + value).isprintable():
            raise SetupError(f"The condition on {name!a} has a character that is not printable")
        is_address = name in ("email", "email_domain")
        if name in conditions or (is_address and ("," in value or ";" in value)):
            raise SetupError(f"A rule takes one value for {name}; add a rule for each")
        if "*" in value and name in ("groups", "email", "email_domain"):
            raise SetupError(f"Only --ref takes wildcards, so {value!r} would match no one")
        conditions[name] = folded(value) if is_address else value
    return conditions


def _change(
    store: str, edit: Callable[[SignInRules], SignInRules], may_create: bool
) -> SignInRules:
    def edited(policy: Policy) -> Policy:
        return replace(policy, sign_in=edit(policy.sign_in))

    return with_store(
        store,
        lambda database: table.change_policy(database, audit.administrator(), edited),
        may_create=may_create,
    ).sign_in
