"""The commands that keep the file of tokens."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from wsserver.access import tokens
from wsserver.cli.options import AsJson, Prefixes, setting
from wsserver.cli.output import echo, write_json, write_text

DEFAULT_FILE = Path("tokens.json")

File = Annotated[Path, setting("tokens", "The file of tokens.", metavar="FILE")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="What the history calls its holder.")]

app = typer.Typer(help="Create, list and revoke access tokens.", no_args_is_help=True)


@app.command()
def create(
    name: Name,
    scope: Annotated[
        Literal["read", "write", "promote"],
        typer.Option("--scope", case_sensitive=False, help="Each includes those before it."),
    ] = "read",
    prefixes: Prefixes = None,
    file: File = DEFAULT_FILE,
    as_json: AsJson = False,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    secret = tokens.create(file, name, scope, prefixes or None)
    if as_json:
        confined = {"prefixes": prefixes} if prefixes else {}
        write_json({"name": name, "scope": scope, **confined, "token": secret})
        return
    access = ", ".join([scope, *(f"{prefix}*" for prefix in prefixes or ())])
    echo(
        f"Added {name} ({access}) to {file}. Copy the token now; only its hash is kept.",
        stderr=True,
    )
    write_text(secret)


@app.command("list")
def list_tokens(file: File = DEFAULT_FILE, as_json: AsJson = False) -> None:
    """Show each token's name, scope, age and prefixes."""
    found = tokens.read(file)
    if as_json:
        write_json({"tokens": [token.as_json() for token in found]})
        return
    width = max((len(token.name) for token in found), default=0)
    for token in found:
        confined = "".join(f"  {prefix}*" for prefix in token.prefixes if prefix)
        echo((token.name.ljust(width), "bold"), f"  {token.scope:<7}  {token.created}{confined}")
    if not found:
        echo(f"There are no tokens in {file}")


@app.command()
def revoke(name: Name, file: File = DEFAULT_FILE) -> None:
    """Remove a token. Servers that follow the file close its connections."""
    tokens.revoke(file, name)
    echo(f"Revoked {name}")
