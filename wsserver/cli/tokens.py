"""The commands that keep tokens, in a store or in a file."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, TypeVar

import typer

from wsserver.access import admin, tokens
from wsserver.access.tokens import Token
from wsserver.cli.options import AsJson, Prefixes, setting, source_of
from wsserver.cli.output import Cell, count, echo, show_table, warn, write_json, write_text
from wsserver.cli.store import STORE, NoStore, with_store
from wsserver.db.database import Database
from wsserver.db.location import database_at
from wsserver.errors import SetupError
from wsserver.formatting import parse_span, timestamp
from wsserver.prompt.problems import did_you_mean
from wsserver.results import Json

_Value = TypeVar("_Value")

DEFAULT_FILE = Path("tokens.json")
MAX_SPAN_DAYS = 36_500

File = Annotated[Path, setting("tokens", "The file of tokens.", metavar="FILE")]
Store = Annotated[str | None, STORE]
Name = Annotated[str, typer.Argument(metavar="NAME", help="What the history calls its holder.")]
Expires = Annotated[
    str | None, typer.Option("--expires", metavar="SPAN", help="Its lifetime, such as 12h or 30d.")
]

app = typer.Typer(help="Create, list, rotate and revoke access tokens.", no_args_is_help=True)


@dataclass(frozen=True)
class _Places:
    """Where a command looks. A flag names one place. Variables can name two, as a node has."""

    file: Path | None
    store: str | None

    @classmethod
    def of(cls, context: typer.Context, file: Path, store: str | None) -> "_Places":
        is_file_flag, is_store_flag = (
            source_of(context, name) == "COMMANDLINE" for name in ("file", "store")
        )
        if is_file_flag and is_store_flag:
            raise SetupError("Give --store or --tokens, not both")
        if is_file_flag or store is None:
            return cls(file, None)
        has_file = file.exists() or source_of(context, "file") == "ENVIRONMENT"
        return cls(file if has_file and not is_store_flag else None, store)

    @property
    def store_name(self) -> str:
        return database_at(self.store or "").name

    def in_file(self) -> list[Token]:
        if self.file is None or (self.store and not self.file.exists()):
            return []
        return tokens.read(self.file)

    def in_store(self, work: Callable[[Database], Awaitable[_Value]]) -> _Value | None:
        try:
            return None if self.store is None else with_store(self.store, work)
        except NoStore as error:
            if not self.file:
                raise
            warn(error.message)
            return None

    def no_token(self, name: str) -> SetupError:
        stored, people = self.in_store(admin.listing) or ([], [])
        if any(person["name"] == name for person in people):
            return SetupError(f"{name} is a person who signed in, and has no token")
        names = [*(token.name for token in self.in_file()), *(e["name"] for e in stored + people)]
        alike = [each for each in names if tokens.folded(each) == tokens.folded(name)]
        hint = did_you_mean(alike[0] if alike else name, names)
        if self.store is None:
            hint = hint or "; for a token in a store, pass --store"
        return SetupError(f"There is no token named {name} in {self}{hint}")

    def __str__(self) -> str:
        return " or ".join(
            str(each) for each in (self.file, self.store and self.store_name) if each
        )


@app.command()
def create(
    context: typer.Context,
    name: Name,
    scope: Annotated[
        Literal["use", "read", "undo", "write", "promote"],
        typer.Option("--scope", case_sensitive=False, help="Each includes those before it."),
    ] = "read",
    prefixes: Prefixes = None,
    expires: Expires = None,
    label: Annotated[
        str | None,
        typer.Option("--label", metavar="LABEL", help="For use: its label, if not production."),
    ] = None,
    reports: Annotated[
        bool, typer.Option("--reports", help="For use: count its reports, also in canaries.")
    ] = False,
    store: Store = None,
    file: File = DEFAULT_FILE,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    places = _Places.of(context, file, store)
    token, secret = tokens.new(
        name, scope, prefixes or None, label=label, reports=reports, lifetime=_lifetime(expires)
    )
    if places.store is None or (places.file and source_of(context, "file") == "ENVIRONMENT"):
        with tokens.editing(file) as held:
            tokens.add(held, token)
        where = str(file)
        if places.store:
            warn("WSSERVER_TOKENS and WSSERVER_STORE are both set; --store chooses the store")
    else:
        with_store(places.store, lambda database: admin.create(database, token), may_create=True)
        where = places.store_name
    _hand_over(token, secret, f"Added {name} ({_terms(token)}) to {where}.", as_json)


@app.command("list")
def list_tokens(
    context: typer.Context, store: Store = None, file: File = DEFAULT_FILE, as_json: AsJson = False
) -> None:
    """Show each token and each person who is signed in. A store also has the last use."""
    places = _Places.of(context, file, store)
    in_file = [t.as_json() for t in places.in_file() if not (t.is_replaced and t.has_expired)]
    stored, people = places.in_store(admin.listing) or ([], [])
    if places.store:
        in_file = [entry | {"file": str(file)} for entry in in_file]
    if as_json:
        write_json({"tokens": in_file + stored + people})
    elif places.store and (entries := in_file + stored + people):
        show_table(("NAME", "SCOPE", "CREATED", "EXPIRES", "LAST USED", ""), map(_row, entries))
    elif in_file:
        width = max(len(entry["name"]) for entry in in_file)
        for entry in in_file:
            notes = "".join(f"  {note}" for note in (*_notes(entry), *_expiry(entry)))
            name = entry["name"].ljust(width)
            echo((name, "bold"), f"  {entry['scope']:<7}  {entry['created']}{notes}")
    else:
        echo(f"There are no tokens in {places}")


@app.command()
def rotate(
    context: typer.Context,
    name: Name,
    grace: Annotated[
        str,
        typer.Option("--grace", metavar="SPAN", help="How long earlier secrets still work."),
    ] = "0s",
    expires: Expires = None,
    store: Store = None,
    file: File = DEFAULT_FILE,
    as_json: AsJson = False,
) -> None:
    """Give a token a new secret, with the same access and lifetime, and print it."""
    places = _Places.of(context, file, store)
    seconds, lifetime, secret = _seconds("--grace", grace), _lifetime(expires), tokens.new_secret()
    if any(token.name == name for token in places.in_file()):
        stored, _ = places.in_store(admin.listing) or ([], [])
        if any(entry["name"] == name for entry in stored):
            raise SetupError(f"Both places have a token named {name}; pass --store or --tokens")
        with tokens.editing(file) as held:
            token = tokens.renew(held, name, secret, seconds, lifetime)
    else:
        token = places.in_store(lambda each: admin.rotate(each, name, secret, seconds, lifetime))
    if token is None:
        raise places.no_token(name)
    old = f"ends within {grace}" if seconds else "no longer works"
    _hand_over(token, secret, f"Rotated {name} ({_terms(token)}); its old secret {old}.", as_json)


@app.command()
def revoke(
    context: typer.Context,
    name: Name,
    store: Store = None,
    file: File = DEFAULT_FILE,
    as_json: AsJson = False,
) -> None:
    """Remove a token, or end a person's sign-ins. Their connections close."""
    places = _Places.of(context, file, store)
    revoked_in = []

    def report(where: object) -> None:
        revoked_in.append(str(where))
        if not as_json:
            echo(f"Revoked {name} in {where}")

    if places.store is None and not file.exists():
        raise SetupError(f"There is no file {file}; for a token in a store, pass --store")
    # The file first, since the database may be down.
    if any(token.name == name for token in places.in_file()):
        tokens.revoke(file, name)
        report(file)
    was_stored, sign_ins = places.in_store(lambda each: admin.revoke(each, name)) or (False, 0)
    if was_stored:
        report(places.store_name)
    if not (revoked_in or sign_ins):
        raise places.no_token(name)
    if as_json:
        write_json({"name": name, "revokedIn": revoked_in, "signIns": sign_ins})
    elif sign_ins:
        echo(
            f"Ended {count(sign_ins, 'sign-in')} of {name}, who can sign in again if a rule allows"
        )


def _seconds(flag: str, span: str) -> int:
    seconds = 0 if span == "0" else parse_span(span)
    if seconds is None or seconds > MAX_SPAN_DAYS * 86_400:
        raise SetupError(
            f"{flag} takes a span such as 30m, 12h, 30d or 2w, up to {MAX_SPAN_DAYS}d, not {span!r}"
        )
    return seconds


def _lifetime(expires: str | None) -> int | None:
    if (seconds := None if expires is None else _seconds("--expires", expires)) == 0:
        raise SetupError("With --expires 0 the token would never work; leave it out for no expiry")
    return seconds


def _hand_over(token: Token, secret: str, summary: str, as_json: bool) -> None:
    if as_json:
        write_json(token.as_json() | {"token": secret})
        return
    echo(f"{summary} Copy the token now; only its hash is kept.", stderr=True)
    write_text(secret)


def _terms(token: Token) -> str:
    entry = token.as_json()
    return ", ".join([token.scope, *_notes(entry), *_expiry(entry)])


def _notes(entry: Json) -> list[str]:
    notes = [
        *(f"{prefix}*" for prefix in entry.get("prefixes", ())),
        "label" in entry and f"@{entry['label']}",
        entry.get("reports") and "reports",
        "replaced" in entry and "old secret",
        "signIns" in entry and count(entry["signIns"], "sign-in"),
        "file" in entry and f"in {entry['file']}",
    ]
    return [note for note in notes if note]


def _has_expired(entry: Json) -> bool:
    return "expires" in entry and entry["expires"] <= timestamp()


def _expiry(entry: Json) -> list[str]:
    word = "expired" if _has_expired(entry) else "expires"
    return [f"{word} {entry['expires']}"] if "expires" in entry else []


def _row(entry: Json) -> list[Cell]:
    return [
        (entry["name"], "bold"),
        entry["scope"],
        entry["created"],
        (_expiry(entry)[0], "red") if _has_expired(entry) else entry.get("expires", "never"),
        entry.get("lastUsed", "unknown" if "file" in entry else "never"),
        ", ".join(_notes(entry)),
    ]
