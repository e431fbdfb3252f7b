"""The command that has a server's model answer a prompt."""

from typing import Annotated

import typer

from wsserver.cli.arguments import Files, GivenArguments, Values, warn_of_typos
from wsserver.cli.options import AsJson, Name, Token, Url
from wsserver.cli.output import echo, warn, write_json, write_text
from wsserver.cli.remote import with_connection
from wsserver.client.connection import DEFAULT_URL, Connection
from wsserver.protocol import spec
from wsserver.results import Answer, Json


def run(
    name: Name,
    values: Values = None,
    files: Files = None,
    model: Annotated[
        str | None, typer.Option("--model", metavar="MODEL", help="One that the server lists.")
    ] = None,
    url: Url = DEFAULT_URL,
    token: Token = None,
    as_json: AsJson = False,
) -> None:
    """Have one of the server's models answer a prompt."""
    given = GivenArguments(values, files)
    last_piece = "\n"

    def show(progress: Json) -> None:
        nonlocal last_piece
        if "text" in progress:
            write_text(last_piece := progress["text"], end="")

    async def ask(connection: Connection) -> Answer:
        arguments = await given.for_prompt(connection, name)
        params: spec.RunParams = {"name": name, "arguments": arguments, "stream": not as_json}
        if model is not None:
            params["model"] = model
        return await connection.stream(spec.RUN, params, show)

    try:
        answer = with_connection(url, token, ask)
    finally:
        if not last_piece.endswith("\n"):
            write_text("")
    warn_of_typos(answer["name"], answer["ignored"], answer["missing"])
    if not answer["text"].strip():
        warn("the answer is empty")
    if answer["stop"] == "length":
        warn("the answer was cut short, by the prompt's config or by --max-answer-tokens")
    elif answer["stop"] != "end":
        warn(f"the model stopped with '{answer['stop']}'")
    if as_json:
        write_json(answer)
        return
    used = "tokens not reported"
    if "inputTokens" in answer and "outputTokens" in answer:
        used = f"{answer['inputTokens']:,} tokens in, {answer['outputTokens']:,} out"
    echo((f"{answer['model']}: {used}, {answer['seconds']:.2f} s", "dim"), stderr=True)
