"""Verdicts on a server, and `--require-tests`."""

import asyncio

import pytest

import wsserver
from tests.evaluation.streaming import hanging
from tests.support import write
from tests.support import wsserver as command
from wsserver import Untested

CASE = "{description: Says yes, assert: [{type: contains, value: 'Yes'}]}"


def text(body, cases=f"[{CASE}]", config="{}"):
    return f"---\nconfig: {config}\ntests: {cases}\n---\n{body}"


@pytest.fixture
def gated(node, store, provider):
    def gated(models=("openai:a", "openai:b"), **options):
        return node(store, models=models, require_tests=True, **options)

    return gated


async def test_no_way_of_moving_a_protected_label_skips_the_gate(gated, tmp_path):
    client = await gated(protect=["prod-*"])
    folder = write(tmp_path / "work", {"p.md": text("Yes"), "plain.md": "No cases"})
    await client.publish("p", "Before there were cases")
    await client.push(folder, label="staging")
    attempts = [
        lambda: client.push(folder, overwrite=True),
        lambda: client.publish("p", text("Yes")),
        lambda: client.promote("p@staging", "production", percent=5, overwrite=True),
        lambda: client.promote("p@2", "prod-eu"),
        lambda: client.promote_all("staging", "production", dry_run=True, overwrite=True),
    ]
    for attempt in attempts:
        with pytest.raises(Untested, match=r"has not passed its cases on openai:a.*accept"):
            await attempt()
    await client.promote("plain@staging", "production")

    # On another node.
    [verdict] = await (await gated()).test("staging")
    assert (verdict["status"], verdict["recorded"], verdict["version"]) == ("passed", True, 2)
    await client.promote("p@staging", "production", overwrite=True)
    with pytest.raises(Untested, match="the new text"):
        await client.publish("p", text("Yes!"))


async def test_deleting_the_cases_that_failed_does_not_open_the_gate(gated, provider):
    provider.answer = lambda body: "No"
    client = await gated()
    await client.publish("p", text("Bad"), label="staging")
    await client.test("staging")
    with pytest.raises(Untested, match="has no cases, and version 1 failed those that it had"):
        await client.publish("p", "Bad")
    await client.publish("p", "Bad", accept=["untested"])
    await client.publish("p", "Next")


async def test_an_untested_canary_can_be_narrowed_and_not_widened(gated):
    client = await gated()
    await client.publish("p", "Base")
    await client.publish("p", text("Yes"), label="staging")
    await client.promote("p@2", "production", percent=10, skip_tests=True)
    assert (await client.promote("p@2", "production", percent=5))["changes"]
    for percent in (6, None):
        with pytest.raises(Untested):
            await client.promote("p@2", "production", percent=percent)


async def test_only_the_last_verdict_on_the_default_model_counts(gated, provider):
    client = await gated()
    await client.publish("p", text("Yes", config="{model: b}"), label="staging")

    async def may_ship(by=client):
        try:
            return bool(await by.promote("p@staging", "production", dry_run=True))
        except Untested:
            return False

    await client.test("staging", model="openai:a")
    assert not await may_ship()
    await client.test("staging")
    assert await may_ship()
    assert not await may_ship(await gated(models=["openai:c"]))
    assert not await may_ship(await gated(models=[]))

    provider.answer = lambda body: 500
    [verdict] = await client.test("staging")
    assert (verdict["status"], verdict["recorded"], await may_ship()) == ("error", False, True)
    provider.answer = lambda body: "No"
    await client.test("staging")
    assert not await may_ship()


async def test_a_slow_pass_does_not_replace_a_failure_that_came_meanwhile(gated, provider):
    client, began, go_on = await gated(), asyncio.Event(), asyncio.Event()
    await client.publish("p", text("Yes"), label="staging")

    async def slowly():
        began.set()
        await go_on.wait()
        yield "Yes"

    provider.answer = lambda body: slowly()
    slow = asyncio.create_task(client.test("staging"))
    await began.wait()
    provider.answer = lambda body: "No"
    await (await gated()).test("staging")
    go_on.set()
    [verdict] = await slow
    assert (verdict["status"], verdict["recorded"]) == ("passed", False)
    with pytest.raises(Untested, match="failed its cases"):
        await client.promote("p@staging", "production")

    provider.answer = lambda body: "Yes"
    await client.test("staging")
    assert (await client.promote("p@staging", "production"))["changes"]


async def test_a_failure_takes_the_pass_away_though_its_run_is_cancelled(gated, provider):
    client, has_one = await gated(), asyncio.Event()
    await client.publish("p", text("Yes"), label="staging")
    await client.test("staging")
    answers = iter(["No", hanging()])
    provider.answer = lambda body: next(answers)
    running = asyncio.create_task(
        client.test("staging", repeat=2, on_progress=lambda done, _: done and has_one.set())
    )
    await has_one.wait()
    running.cancel()
    await asyncio.wait([running])
    with pytest.raises(Untested, match="failed its cases"):
        await client.promote("p@staging", "production")


async def test_a_changed_partial_or_file_of_cases_needs_a_new_pass(gated, tmp_path):
    client = await gated(models=[])
    files = {
        "team/p.md": text('{% include "_a.md" %}', "cases.csv"),
        "_a.md": "Yes",
        "team/cases.csv": "__provider,__expected\necho,Yes",
    }
    weaker = {"team/cases.csv": "__provider,__expected\necho,contains: Y"}
    for change in ({}, {"_a.md": "Yes\n"}, weaker):
        await client.push(
            folder := write(tmp_path / "work", files := files | change), label="staging"
        )
        with pytest.raises(Untested):
            await client.push(folder)
        await client.test("staging")
        receipt = await client.push(folder)
    assert receipt["warnings"] == ["team/p@production: the case '(no arguments)' was changed"]
    assert (await client.pull(tmp_path / "copy"))["created"] == sorted(files)


UNREAD = [
    *("tests: [{asert: []}]", "tests: cases.txt", "tests: cases/c", "tests: true", "tests: a note"),
    *(f"test: [{CASE}]", "test: cases.yaml", "Test-Cases: cases/c", f"checks: [{CASE}]"),
    *(
        f"{stray}\ntests: [{CASE}]"
        for stray in ("model: a", "config: {modle: a}", "confg: {model: a}")
    ),
    f"config:\n  defaultTest: {CASE}\ntests: [{CASE}]",
    *(f"config:\n  tests: [{CASE}]", f"Tests: [{CASE}]\ntests: [{CASE}]", "tets: c.csv"),
]


async def test_cases_that_were_not_read_never_open_the_gate(gated, tmp_path):
    client = await gated()
    files = {
        f"{kind}{number}{ending}": f"---\n{front}\n---\nYes"
        for kind, ending in (("own", ".md"), ("other", ".prompt.md"))
        for number, front in enumerate(UNREAD)
        # `config` makes any file ours, and another tool reads its own `model`.
        if kind == "own" or not ("config" in front or "model" in front)
    } | {"gemini.toml": "prompt = 'Yes'\ntests = 'cases.yaml'"}
    names = {path.partition(".")[0] for path in files}
    others = {"plain.md": "---\ntest: true\nnotes: a.txt\ntexts: b\ntests: []\n---\nYes"}
    await client.push(folder := write(tmp_path / "work", files | others), label="staging")
    assert {
        each["name"] for each in await client.test("staging") if each["status"] == "error"
    } == names
    done = await command("test", folder)
    assert (done.returncode, f"\n{done.stdout}".count("\nERROR")) == (1, len(names))
    with pytest.raises(Untested, match="has cases that were not read") as refused:
        await client.push(folder)
    assert {each["name"] for each in refused.value.data["findings"]} == names


async def test_a_file_that_only_cases_use_is_never_undone(gated, tmp_path):
    client = await gated()
    cases = "[{provider: echo, vars: {a: 'file://_doc.txt', b: 'file://_both.md'}}]"
    files = {"_doc.txt": "1", "_both.md": "1"}

    async def push(body, changed=None):
        source = text(body + '{{ a }}{{ b }}{% include "_both.md" %}', cases)
        folder = write(tmp_path / "work", files | {"p.md": source} | (changed or {}))
        return await client.push(folder, label="staging")

    await push("Good")
    await push("Bad", {"_doc.txt": "2", "_both.md": "2"})
    await client.rollback("p", label="staging")
    assert (await push("Mended", {"_doc.txt": "2"}))["changes"]
    with pytest.raises(wsserver.WsserverError, match=r"has _both\.md as in version 2"):
        await push("Mended", {"_both.md": "2"})


async def test_skipping_is_in_the_history_and_undoing_is_never_gated(gated):
    client = await gated()
    await client.publish("plain", "x", skip_tests=True)
    first = await client.publish("p", text("One"), skip_tests=True, message="Urgent")
    assert "has not passed" in first["changes"][0]["untested"]
    second = await client.publish("p", text("Two"), skip_tests=True)
    messages = [each.get("message") for each in await client.revisions()]
    assert messages == ["[tests skipped]", "Urgent [tests skipped]", None]
    await client.revert(second["revision"])
    with pytest.raises(Untested, match="has no cases"):
        await client.publish("p", "No cases")
    dropping = await client.publish("p", "No cases", accept=["untested"])
    assert "p@production: the case 'Says yes' was dropped" in dropping["warnings"]
    await client.rollback("p")
    assert (await client.get("p")).text == "One"


@pytest.mark.parametrize(
    "assertions",
    [
        "[]",
        "[{type: contains, value: Yes!, weight: 0}]",
        "[{type: equals, value: a}], threshold: 0",
    ],
)
async def test_cases_that_lose_every_assertion_do_not_open_the_gate(gated, assertions):
    client = await gated()
    await client.publish("p", text("Yes"), accept=["untested"])
    for body in ("No", "Never"):
        await client.publish("p", text(body, f"[{{assert: {assertions}}}]"), label="staging")
        assert [each["status"] for each in await client.test("staging")] == ["passed"]
        if body == "No":
            with pytest.raises(Untested, match="has no assertions that count, and the"):
                await client.promote("p@staging", "production")
        # Once that is accepted, there is nothing more to lose.
        await client.promote("p@staging", "production", accept=["untested"] * (body == "No"))


async def test_the_commands(gated):
    client = await gated()
    url = "--url", client.server.url
    await client.publish("p", text("Yes"), label="staging")
    await client.publish("q", text("No"), label="staging")
    done = await command("test", "--label", "staging", *url)
    assert done.returncode == 1
    assert done.stdout.startswith("pass   p@1  1 of 1 on openai:a, recorded\nFAIL   q@1")
    refused = await command("promote", "--all", "staging", "production", *url)
    assert "q@production: version 1 failed its cases" in refused.stderr
    done = await command("promote", "--all", "staging", "production", "--skip-tests", *url)
    assert (done.returncode, done.stderr.startswith("warning: q@production")) == (0, True)
    assert (await command("test", "--label", "stagin", *url)).returncode == 1


async def test_the_gate_needs_a_store(start):
    with pytest.raises(wsserver.SetupError, match="needs store="):
        await start(require_tests=True)
