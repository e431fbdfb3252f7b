"""Programs that follow the manual. Each returns what it saw. Add to them, and change no call."""

import asyncio
import json
import shutil
import warnings
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Annotated, Literal

import wsserver
from tests import wires
from tests.stored.answers import STORED, answers_of
from tests.support import (
    WSSERVER,
    eventually,
    get,
    modern,
    node,
    notification,
    process,
    request,
    run,
    write,
)
from tests.support import wsserver as command

LIBRARY = STORED / "release-1/folders/native"
TOKENS = STORED / "release-1/tokens/plain.json"
SECRETS = answers_of(TOKENS)["secrets"]
CHAT = {"question": "Why", "history": [{"role": "user", "content": "Hi"}]}
# Each command line, with its exit status.
COMMANDS = [
    ("push prompts --dry-run --json", 0),
    ("push prompts -m First --prune --json", 0),
    ("list --json", 0),
    ("get greet -a name=Ada", 0),
    ("get team/chat -f question=prompts/_notes.txt --arg tone=dry", 0),
    ("get media --json", 0),
    ("get nope", 1),
    ("get greet", 1),
    ("get greet --no-such-flag", 2),
    ("push edits --label staging --json", 0),
    ("diff greet greet@staging --json", 0),
    ("promote greet@staging production --json", 1),
    ("promote greet@staging production --allow-breaking --json", 0),
    ("promote --all staging canary --json", 0),
    ("unlabel greet canary --json", 0),
    ("rollback greet --json", 0),
    ("push edits --allow-breaking --json", 1),
    ("archive media --json", 0),
    ("history greet -n 3 --json", 0),
    ("pull pulled --json", 0),
    ("list --archived --json", 0),
    ("diff --all production staging --json", 0),
    ("revert 7 --json", 0),
]


@asynccontextmanager
async def empty_store(work):
    """A server. `work` gets a folder of `prompts` to push to it."""
    shutil.copytree(LIBRARY, work / "prompts", ignore=shutil.ignore_patterns("cased*", "noted*"))
    registry = wsserver.Registry(store=str(work / "prompts.db"))
    async with wsserver.serve(registry, port=0, tokens=TOKENS) as server:
        yield server


async def refusal(kind, call):
    try:
        await call
    except kind as error:
        return error
    raise AssertionError(f"{call} did not raise {kind.__name__}")


def names(replica):
    return [prompt.name for prompt in replica.list()]


async def python_client(work):
    async with empty_store(work) as server:
        return await _operations_and_refusals(server.url, work)


async def _operations_and_refusals(url, work):
    seen, ada = {}, {"name": "Ada"}
    owner, reader = SECRETS["owner"], SECRETS["reader"]
    async with wsserver.connect(url, token=owner, timeout=30, heartbeat=5) as client:
        seen["dry push"] = await client.push(work / "prompts", dry_run=True)
        seen["push"] = await client.push(
            work / "prompts", message="First", format="native", prune=True
        )
        seen["list"] = await client.list()
        seen["get"] = [await client.get("media"), await client.get("team/chat", CHAT)]
        with warnings.catch_warnings(record=True, action="always") as warned:
            seen["ignored"] = await client.get("greet", {**ada, "extra": 1})
        seen["warned"] = [each.category is UserWarning for each in warned]
        chat = seen["get"][1]
        # As text, so that an added key counts as a change.
        converted = [chat.to_openai(), chat.to_openai_responses(), chat.to_anthropic()]
        seen["converted"] = json.dumps(converted, sort_keys=True)
        seen["batch"] = await client.batch([("greet", ada), ("nope", None), ("greet", {})])
        seen["complete"] = await client.complete("team/chat", "tone", "d", {"question": "Why"})

        replica, changes = await client.replica(cache=work / "replica.cache"), client.changes()
        seen["replica"] = [names(replica), replica.label, replica.is_live, replica.stale_since]
        seen["first change"] = await anext(changes)
        seen["source"] = source = await client.source("greet")
        seen["publish"] = await client.publish(
            "greet",
            source["text"] + "Be brief.",
            label="staging",
            base="greet",
            message="Shorter",
            revision=source["revision"],
        )
        seen["references"] = [await client.get(name, ada) for name in ("greet@staging", "greet@1")]
        seen["diff"] = await client.diff("greet", "greet@staging")
        seen["promote"] = await client.promote("greet@staging", "production", message="Ship")
        seen["second change"] = await anext(changes)
        await eventually(lambda: replica.revision >= seen["promote"]["revision"])
        seen["replica follows"] = replica.render("greet", ada)
        seen["pull"] = await client.pull(work / "pulled")
        seen["pulled"] = {
            path: (work / "pulled" / path).read_bytes() for path in seen["pull"]["created"]
        }
        seen["promote all"] = await client.promote_all("staging", "canary")
        seen["unlabel"] = await client.unlabel("greet", "canary", message="Done")
        seen["archive"] = await client.archive("media")
        seen["third change"] = await anext(changes)
        seen["rollback"] = await client.rollback("greet", message="Undo")
        seen["history"] = page = await client.history("greet", limit=2)
        seen["more history"] = await client.history("greet", cursor=page["nextCursor"])
        seen["status"] = await client.status()
        await changes.aclose()
        replica.close()

        seen["refusals"] = [
            await refusal(wsserver.NotFound, client.get("nope")),
            await refusal(wsserver.NotFound, client.get("greet@nope", ada)),
            await refusal(wsserver.NotFound, client.get("greet@99", ada)),
            await refusal(wsserver.NotFound, client.get("media")),
            await refusal(wsserver.NotFound, client.rollback("nope")),
            await refusal(wsserver.NotFound, client.promote_all("nope", "canary")),
            await refusal(wsserver.InvalidArguments, client.get("greet")),
            await refusal(wsserver.InvalidArguments, client.get("language", {"count": "x"})),
            await refusal(wsserver.InvalidArguments, client.rollback("verbatim")),
            await refusal(wsserver.InvalidPrompt, client.publish("greet", "{% if %}")),
            await refusal(wsserver.Conflict, client.publish("greet", "Late", revision=1)),
            await refusal(wsserver.Conflict, client.push(work / "pulled")),
            await refusal(wsserver.BreakingChange, client.publish("greet", "{{ other }}")),
            await refusal(wsserver.LimitExceeded, client.batch([("greet", ada)] * 501)),
        ]
        seen["overwrite"] = await client.push(work / "pulled", overwrite=True)
        seen["breaking"] = await client.publish("greet", "{{ other }}", allow_breaking=True)

    async def status(token):
        async with wsserver.connect(url, token=token) as stranger:
            await stranger.status()

    seen["unauthorized"] = await refusal(wsserver.Unauthorized, status("wrong"))
    async with wsserver.connect(url, token=reader) as client:
        seen["forbidden"] = await refusal(wsserver.Forbidden, client.publish("p", "Text"))
    seen["closed"] = await refusal(wsserver.Unavailable, client.get("greet", ada))
    seen["blocking"] = await asyncio.to_thread(_blocking, url, owner)
    return seen


def _blocking(url, token):
    with wsserver.connect_blocking(url, token=token) as client:
        changes = client.changes("staging")
        seen = [next(changes), client.publish("p", "{{ a }}", label="staging"), next(changes)]
        changes.close()
        seen += [client.get("p@staging", {"a": "b"}), client.batch([("nope", {})])]
        return [*seen, names(client.replica("staging")), client.is_connected]


async def python_release(work):
    """Tests a version, ships it as a canary, waits for it, and reverts it."""
    cases = "---\ntests: [{provider: echo, assert: [{type: contains, value: New}]}]\n---\n"
    async with (
        empty_store(work) as server,
        wsserver.connect(server.url, token=SECRETS["owner"], name="agent") as client,
    ):
        await client.publish("p", "Old")
        await client.publish("p", cases + "New", label="staging")
        await client.replica()
        seen = {"test": await client.test("staging")}
        seen["compare"] = await client.compare("production", "staging")
        seen["canary"] = receipt = await client.promote("p@staging", "production", percent=10)
        seen["wait"] = await client.wait(receipt)
        seen["clients"] = await client.clients()
        seen["revert"] = await client.revert(receipt["revision"], message="Undo")
        seen["revisions"] = await client.revisions(label="production")
        seen["stats"] = await client.stats()
        return seen


async def embedded_server(work):
    """A server of functions, in this process."""
    registry = wsserver.Registry(LIBRARY, limits=wsserver.Limits(max_batch_calls=5))

    @registry.prompt(tags=["a"], config={"model": "small"}, completer=lambda *_: ["T-1"])
    async def reply(ticket: Annotated[str, "Its id"], tone: Literal["warm", "dry"] = "warm"):
        """Draft a reply."""
        if ticket != "T-1":
            raise wsserver.NotFound(f"Unknown ticket: {ticket}")
        return [wsserver.Message("system", tone), {"role": "assistant", "content": ticket}]

    @registry.prompt
    def contents(count: int = 1):
        yield wsserver.Image(b"image" * count, "image/png")
        yield wsserver.Audio(b"audio", "audio/wav")
        yield wsserver.Resource("file:///a.txt", "Text", "text/plain")
        yield wsserver.ResourceLink("file:///b.txt", "b")

    async with wsserver.serve(registry, port=0) as server, wsserver.connect(server.url) as client:
        return [
            await registry.list(),
            await registry.get("reply", {"ticket": "T-1"}),
            await client.batch([("contents", {"count": "2"}), ("reply", {"ticket": "T-2"})]),
            await client.complete("reply", "ticket"),
            await refusal(wsserver.Forbidden, client.publish("p", "Text")),
        ]


async def javascript_client(work):
    async with empty_store(work) as server, wires.http(server) as http:
        async with http.session.get(f"{http.url}/client.js") as response:
            module = write(work, {"client.mjs": await response.read()}) / "client.mjs"
        arguments = [module.as_uri(), server.url, SECRETS["owner"], SECRETS["reader"]]
        done = await run(*node(), Path(__file__).with_name("program.mjs"), *arguments)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def commands(work):
    write(work, {"edits/greet.md": "Greet {{ name }} in {{ language }}."})
    seen = {}
    async with empty_store(work) as server:
        where = ["--url", server.url, "--token", SECRETS["owner"]]
        for line, status in COMMANDS:
            done = await command(*line.split(), *where, cwd=work)
            assert done.returncode == status, (line, done.stderr)
            seen[line] = json.loads(done.stdout or "{}") if "--json" in line else done.stdout
    return seen


async def bridge_and_watch(work):
    async with empty_store(work) as server:
        where = ["--url", server.url, "--token", SECRETS["owner"]]
        async with (
            wires.stdio(*where) as bridge,
            process(*WSSERVER, "watch", "--json", *where) as watch,
            wsserver.connect(server.url, token=SECRETS["owner"]) as writer,
        ):
            seen = [await bridge.initialize("2025-06-18")]
            await bridge.send(notification("notifications/initialized"))
            seen.append(await bridge.ask(request("prompts/list")))
            seen.append(json.loads(await watch.stdout.readline()))
            await writer.publish("p", "Hi {{ name }}")
            seen += [await bridge.receive(), json.loads(await watch.stdout.readline())]
            ada = get("p", name="Ada")
            for message in (ada, modern(ada), get("p"), get("nope"), request("prompts/list")):
                seen.append(await bridge.ask(message))
            return seen
