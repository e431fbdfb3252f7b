"""Has today's code write every kind of stored data, for all later releases to open.

At each release:

1. Make tests/stored/release-N. Copy the last release's `exports`, `folders/native` and
   `folders/other-tools` into it, and add files that use what is new.
2. If the release stores a new kind of data, write some of it below, and test it.
3. Run `python -m tests.stored.record tests/stored/release-N`. It needs sqlite3 and PostgreSQL.

Each fixture has the release's own answers beside it, in NAME.answers.json. Never edit either.
"""

import asyncio
import json
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

import wsserver
from tests import postgres
from tests.evaluation.streaming import streaming
from tests.stored.answers import answers_file, ask, save
from tests.stored.support import (
    MODEL,
    WEBHOOK,
    call_on_the_wire,
    canary_stats,
    offline_replica,
    serving,
    webhook_receiver,
)
from tests.support import run, until, write
from tests.support import wsserver as command

SAMPLES = {
    "string": "Some {{ text }}",
    "integer": "3",
    "number": 1.5,
    "boolean": "true",
    "list": ["x", {"input": "in", "output": "out"}],
    "object": '{"b": 1, "a": null}',
    "messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}],
    "any": [{"text": " be brief ", "public": True}, {"text": "hidden"}],
    "image": "data:image/png;base64,iVBORw0KGgo=",
    "file": "data:text/plain;base64,Tm90ZXM=",
}
KEYS = [*(f"user-{number}" for number in range(14)), 42, "ユーザー"]
FAILED_KEYS = KEYS[:5]


class Interview:
    """Makes calls, and keeps each with its answer."""

    def __init__(self, target):
        self.target, self.calls = target, []

    async def ask(self, method, *arguments, only=None, **keywords):
        call = {"method": method, "arguments": arguments, "keywords": keywords}
        answer = await ask(self.target, call)
        kept = {key: answer[key] for key in only} if only else answer
        self.calls.append({**call, "answer": kept})
        return answer

    async def render(self, method, reference, prompt):
        """Once with only the required arguments, and once with all."""

        def sample(argument):
            if not argument["choices"]:
                return SAMPLES[argument["type"]]
            return (
                argument["choices"][-1:] if argument["type"] == "list" else argument["choices"][-1]
            )

        everything = {each["name"]: sample(each) for each in prompt["arguments"]}
        required = {each["name"]: sample(each) for each in prompt["arguments"] if each["required"]}
        for arguments in [required] if required == everything else [required, everything]:
            answer = await self.ask(method, reference, arguments)
            assert "raises" not in answer, (reference, answer)

    async def render_all(self, method):
        for prompt in await self.ask("list"):
            await self.render(method, prompt["name"], prompt)

    async def render_for_keys(self, method):
        for key in KEYS:
            await self.ask(method, "offer", {}, key=key, only=["version", "text"])


async def output_of(running):
    done = await running
    assert done.returncode == 0, done.stderr
    return done.stdout


async def record_tokens(file, flags_by_name):
    file.parent.mkdir(exist_ok=True)

    async def token(*arguments):
        return await output_of(command("token", *arguments, "--tokens", file))

    secrets = {
        name: (await token("create", name, *flags.split())).strip()
        for name, flags in {**flags_by_name, "revoked": "--scope promote"}.items()
    }
    await token("revoke", "revoked")
    save(answers_file(file), {"secrets": secrets, **json.loads(await token("list", "--json"))})


async def record_folders(release):
    await output_of(command("init", release / "folders/starter"))
    for export in sorted(release.glob("exports/*")):
        await output_of(command("import", export, release / "folders/imported"))
    for folder in sorted(release.glob("folders/*/")):
        async with wsserver.Registry(folder) as registry:
            interview = Interview(registry)
            await interview.render_all("get")
        save(answers_file(folder), {"calls": interview.calls})


async def write_versions(client, release, work):
    """Leaves `greet` rolled back, `verbatim` archived, and `media` with an edit in no folder."""
    folder = shutil.copytree(release / "folders/native", work / "pushed")
    await client.push(folder, message="First, with an é")
    for number in (2, 3, 4):
        await client.push(write(folder, {"_tone.md": f"Tone {number}"}), message=f"Tone {number}")
    # This leaves an upload that no push has used.
    await client.push(write(folder, {"_tone.md": "Never pushed"}), dry_run=True)
    await client.promote("greet@2", "staging")
    await client.promote_all("staging", "preview")
    await client.unlabel("greet", "preview")
    await client.rollback("greet", message="Too much")
    await client.archive("verbatim")
    source = await client.source("media")
    edited = source["text"] + " Briefly."
    await client.publish("media", edited, base="media", revision=source["revision"])
    await client.publish("draft", "Only a version", label="latest")


async def write_undoings(client):
    """Leaves `reverted@2` reverted. Returns the params of a write that had an id."""
    await client.publish("reverted", "Good")
    bad = await client.publish("reverted", "Bad")
    await client.promote("reverted@2", "undone")
    await client.revert(bad["revision"], message="It was bad")
    params = {"name": "once", "text": "Once", "writeId": "0123456789abcdef"}
    params["revision"] = (await client.status())["revision"]
    receipt = await call_on_the_wire(client, "wsserver/publish", params)
    return {"params": params, "revision": receipt["revision"]}


async def write_verdicts(client):
    """Returns whether the gate lets each prompt of the label `tested` through."""
    cases = {
        "echoed": "{provider: echo, assert: [{type: contains, value: Hello}]}",
        "answered": "{description: Any answer will do}",
        "failing": "{provider: echo, assert: [{type: contains, value: Goodbye}]}",
        "untried": "{provider: echo}",
    }
    for name, case in cases.items():
        await client.publish(f"gate/{name}", f"---\ntests: [{case}]\n---\nHello", label="tested")
    await client.publish("gate/skipped", "---\ntests: [{provider: echo}]\n---\nHi", skip_tests=True)
    verdicts = await client.test("tested", only=["gate/echoed", "gate/answered", "gate/failing"])
    passed = {each["name"] for each in verdicts if each["status"] == "passed"}
    assert passed == {"gate/echoed", "gate/answered"}
    return {f"gate/{name}": f"gate/{name}" in passed for name in cases}


async def write_canaries(client):
    """Leaves `offer` running, `completed` completed, and `worse` ended by the guard."""
    for name in ("completed", "worse", "offer"):
        await client.publish(name, "Base")
        await client.publish(name, "Candidate", label="next")
        await client.promote(f"{name}@next", "production", percent=10)
    await client.promote("completed@next", "production")

    for key in range(200):
        result = await client.get("worse", key=key)
        client.report(result, ok=result.version == 1)
    await until(lambda: canary_stats(client, "worse"), lambda canary: canary["state"] == "ended")

    await client.wait(await client.promote("offer@next", "production", percent=50))
    replica = await client.replica()
    replica.render("offer", {})
    for key in KEYS:
        client.report(replica.render("offer", {}, key=key), ok=key not in FAILED_KEYS)
    await until(
        lambda: canary_stats(client, "offer"),
        lambda canary: canary["base"]["reports"] + canary["candidate"]["reports"] == len(KEYS),
    )


async def ask_about_versions(interview):
    await interview.ask("status", only=["revision", "labels"])
    await interview.ask("history", limit=500)
    await interview.ask("history", "greet")
    await interview.ask("get", "verbatim@1", only=["raises"])
    await interview.ask("source", "verbatim@1")
    await interview.render_all("get")
    await interview.ask("get", "greet@staging", {"name": "Ada"})
    await interview.ask("get", "greet@preview", {"name": "Ada"}, only=["raises"])
    for prompt in (await interview.target.replica("latest")).list():
        for number in range(1, prompt.version + 1):
            await interview.ask("source", f"{prompt.name}@{number}")
    for number in range(1, 5):
        await interview.ask("get", f"greet@{number}", {"name": "Ada"})
    await interview.ask("get", "media@1")


async def ask_about_store(client):
    interview = Interview(client)
    # First, since every render changes the counts.
    for prompt in (await interview.ask("stats"))["prompts"]:
        for canary in prompt.get("canaries", []):
            del canary["summary"]  # its wording is for people
    await interview.ask("revisions", limit=500)
    await interview.ask("archived")
    await ask_about_versions(interview)
    await interview.render_for_keys("get")
    return interview.calls


async def dump(location, file):
    if file.name.endswith(".sqlite.sql"):
        file.write_text(await output_of(run("sqlite3", location, ".dump")))
    else:
        pg_dump = [postgres.binaries() / "pg_dump", "--no-owner", "--no-privileges"]
        script = await output_of(run(*pg_dump, location))
        # Without comments, blank lines, and two commands that an older psql lacks.
        file.write_text(re.sub(r"(?m)^(--.*|\\(un)?restrict .*|)\n", "", script))


async def record_store(location, file, work):
    release = file.parent

    def refuse_a_rollback(event):
        return 410 if event["data"]["action"] == "rollback" else 204

    options = {"webhooks": [WEBHOOK], "models": [MODEL], "require_tests": True}
    async with (
        webhook_receiver(refuse_a_rollback) as posts,
        serving(location, release, **options) as client,
    ):
        await write_versions(client, release, work)
        facts = {"write": await write_undoings(client), "gate": await write_verdicts(client)}
        await write_canaries(client)
        facts["canary"] = {"failed keys": FAILED_KEYS}
        refused = await until(posts.get, lambda post: refuse_a_rollback(post["event"]) == 410)
        facts["webhook"] = {"id": refused["id"], "event": {"data": refused["event"]["data"]}}
    await dump(location, file)
    async with serving(location, release) as client:
        save(answers_file(file), {**facts, "calls": await ask_about_store(client)})


async def record_cache(client, cache, has_canary=False):
    await client.replica(cache=cache)
    async with offline_replica(cache) as replica:
        interview = Interview(replica)
        await interview.render_all("render")
        if has_canary:
            await interview.render_for_keys("render")
        save(answers_file(cache), {"revision": replica.revision, "calls": interview.calls})


async def record(release, work, cluster):
    scopes = {"reader": "--scope read", "writer": "--scope write", "owner": "--scope promote"}
    await record_tokens(release / "tokens/plain.json", scopes)
    teams = {"reader": "--scope read", "team": "--scope promote --prefix team/ --prefix gate/"}
    await record_tokens(release / "tokens/teams.json", teams)
    await record_folders(release)

    sqlite = str(work / "store.db")
    for kind, location in {"sqlite": sqlite, "postgres": cluster.new_database()}.items():
        await record_store(location, release / f"store.{kind}.sql", work / kind)
    async with serving(sqlite, release) as client:
        await client.pull(release / "pulled")
        await record_cache(client, release / "caches/store.cache", has_canary=True)
    async with (
        wsserver.serve(wsserver.Registry(release / "folders/other-tools"), port=0) as server,
        wsserver.connect(server.url) as client,
    ):
        await record_cache(client, release / "caches/folder.cache")


async def main(release):
    with tempfile.TemporaryDirectory() as work, postgres.cluster() as cluster:
        async with streaming() as provider:
            # A node stores its host's name, and its clients' hosts and process ids.
            with (
                patch("socket.gethostname", lambda: "example"),
                patch("os.getpid", lambda: 1),
                patch.dict(os.environ, provider.environment),
            ):
                await record(release, Path(work), cluster)


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1])))
