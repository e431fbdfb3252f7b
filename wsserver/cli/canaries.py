"""The options of `promote` that make it a canary, and the command that pauses a ramp."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import typer

from wsserver.cli.keys_file import read_keys
from wsserver.cli.options import AsJson, Label, Name, Token, Url
from wsserver.cli.receipts import DryRun, Message, WriteOptions
from wsserver.client.canary_options import canary_params
from wsserver.client.connection import DEFAULT_URL
from wsserver.errors import InvalidArguments
from wsserver.prompt.names import PRODUCTION


@dataclass(frozen=True, kw_only=True)
class CanaryOptions:
    percent: Annotated[
        float | None,
        typer.Option("--percent", metavar="N", help="Only for this share of the keys: a canary."),
    ] = None
    ramp: Annotated[
        str | None,
        typer.Option(
            "--ramp", metavar="5,25,50", help="Widen by itself through these, and then complete."
        ),
    ] = None
    hold: Annotated[
        str | None,
        typer.Option("--hold", metavar="TIME", help="The least time at each step. By default 10m."),
    ] = None
    limits: Annotated[
        list[str] | None,
        typer.Option(
            "--limit", metavar="LIMIT", help="End it if a metric is past this, as in 'score>-5%'."
        ),
    ] = None
    keys: Annotated[
        list[Path] | None,
        typer.Option("--keys", metavar="FILE", help="Also, or only, for these keys: one a line."),
    ] = None
    no_keys: Annotated[
        bool, typer.Option("--no-keys", help="Take a running canary's chosen keys away.")
    ] = False
    no_guard: Annotated[
        bool, typer.Option("--no-guard", help="Do not roll the canary back if it proves worse.")
    ] = False

    def keywords(self) -> dict[str, Any]:
        """For the client's `promote`. A typo is refused here, before any server is asked."""
        for limit in self.limits or ():
            if "<" not in limit and ">" not in limit:
                raise InvalidArguments(
                    f"Invalid limit {limit[:80]!r}: it has no < or >, which a shell takes for a "
                    f"redirection. Put it in quotes, as in --limit 'score>-5%', and delete any "
                    f"file that the shell has made"
                )
        if self.keys and self.no_keys:
            raise InvalidArguments("Give --keys or --no-keys, and not both")
        keys = [key for file in self.keys or () for key in read_keys(file)]
        keywords: dict[str, Any] = {
            "percent": self.percent,
            "guard": not self.no_guard,
            "ramp": None if self.ramp is None else _percents_in(self.ramp),
            "hold": self.hold,
            "limits": self.limits or None,
            "keys": keys if self.keys or self.no_keys else None,
        }
        canary_params(**keywords)
        return keywords


def _percents_in(text: str) -> list[float]:
    try:
        return [float(each.strip().removesuffix("%")) for each in text.split(",")]
    except ValueError:
        raise InvalidArguments(
            f"Invalid ramp {text[:80]!r}: give percents with commas between them, such as 5,25,50"
        ) from None


def pause(
    name: Name,
    label: Label = PRODUCTION,
    message: Message = None,
    dry_run: DryRun = False,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Keep a ramp at its present share, until it is promoted with --ramp again."""
    options = WriteOptions(dry_run=dry_run, url=url, token=token, as_json=as_json)
    options.finish(
        options.make(
            lambda client, _: client.pause(name, label=label, message=message, dry_run=dry_run)
        )
    )
