"""The list, the snippets and the Wire: everything can be found and used."""

import json
import re
import sys
from types import SimpleNamespace

import pytest
from playwright.async_api import expect

import wsserver
from tests import support
from tests.client.test_liveness import CUT_OFF, cut_off, reconnect
from tests.proxy import Proxy
from tests.support import get, program, run, write
from tests.web.parts import async_fixture, button, clipboard, field, messages, rows, sign_in
from tests.web.test_safety import check
from wsserver.access import tokens
from wsserver.registry import catalog_of

PHONE = {"width": 390, "height": 700}
DESKTOP = {"width": 1280, "height": 700}


def names(page):
    return rows(page).locator(".name")


def keyboards_row(page):
    return page.get_by_role("listbox").locator(".active .name")


def title(page):
    return page.get_by_role("heading", level=1)


def the_list(page):
    return page.get_by_role("navigation", name="Prompts")


async def press(page, *keys):
    for key in keys:
        await page.keyboard.press(key)


@async_fixture
async def stored(start, stack, tmp_path):
    """A client of a store with `kept` and the archived `gone`. It has the store as `source`."""
    registry = wsserver.Registry(store=tmp_path / "store.db")
    server = await start(registry)
    client = await stack.enter_async_context(wsserver.connect(server.url))
    client.server, client.source = server, catalog_of(registry).source
    for name in ("gone", "kept"):
        await client.publish(name, "Text")
    await client.archive("gone")
    return client


@pytest.mark.slow
async def test_archived_prompts_are_listed_marked_and_found(visit, stored):
    page = await visit(stored.server)
    await expect(rows(page)).to_have_text(["keptv1", "goneArchived"])
    await expect(page.get_by_text("2 prompts (1 archived)")).to_be_visible()
    await check(page)
    await stored.publish("gone-too", "Text")
    await field(page, "Search prompts").fill("archived")
    await expect(names(page)).to_have_text(["gone"])
    await field(page, "Search prompts").fill("gone")
    await expect(names(page)).to_have_text(["gone", "gone-too"])
    await press(page, "Enter")
    await expect(title(page)).to_have_text("gone")

    await stored.archive("gone-too")
    await stored.promote("gone@1", "production")
    await expect(rows(page)).to_have_text(["gonev1", "gone-tooArchived"])
    await stored.publish("gone", "Newer", label="staging")
    await stored.publish("gone-too", "Back", label="staging")
    await expect(rows(page)).to_have_text(["gonev2 · v1 is live", "gone-toov2 · not live"])


@pytest.mark.slow
async def test_the_list_says_when_archived_prompts_are_missing(visit, stored):
    async def fail(*_):
        raise wsserver.Unavailable("The database is busy")

    stored.source.archived = fail
    page = await visit(stored.server)
    await expect(the_list(page)).to_contain_text("could not be loaded: The database is busy")
    await expect(names(page)).to_have_text(["kept"])
    await check(page)
    del stored.source.archived
    await button(page, "Load again").click()
    await expect(names(page)).to_have_text(["kept", "gone"])
    await expect(the_list(page)).not_to_contain_text("could not be loaded")


@pytest.mark.slow
async def test_the_list_is_marked_while_it_may_be_old(visit, stored, stack):
    proxy = await stack.enter_async_context(Proxy(stored.server.port))
    front = SimpleNamespace(http_url=f"http://127.0.0.1:{proxy.port}")
    page = await visit(front, may_lose_server=True)
    await expect(names(page)).to_have_text(["kept", "gone"])
    await expect(the_list(page)).not_to_contain_text("may be old")
    proxy.is_down = True
    proxy.cut()
    await expect(the_list(page)).to_contain_text("This list may be old: no connection")
    await check(page)
    await stored.publish("brief", "Text")
    await stored.archive("brief")
    proxy.is_down = False
    await expect(names(page)).to_have_text(["kept", "brief", "gone"])
    await expect(the_list(page)).not_to_contain_text("may be old")

    cut_off(stored.source)
    await expect(the_list(page)).to_contain_text(f"This list may be old: {CUT_OFF.problem}")
    reconnect(stored.source)
    await expect(the_list(page)).not_to_contain_text("may be old")


@pytest.mark.slow
async def test_the_best_hit_is_first_and_enter_opens_it(visit, start):
    registry = wsserver.Registry()
    for n in range(2000):
        registry.prompt(name=f"a/{n}", description="Like review")(lambda: "Text")
    best = ["review", "Review", "z/review", "review-code", "code-review"]
    for name in best:
        registry.prompt(name=name)(lambda: "Text")
    registry.prompt(name="b", title="A review")(lambda: "Text")
    page = await visit(await start(registry), "prompt=a/1500")
    await expect(keyboards_row(page)).to_be_in_viewport()
    await field(page, "Search prompts").fill("review")
    await expect(names(page).first).to_have_text("review")
    assert (await names(page).all_text_contents())[:7] == [*best, "b", "a/0"]
    # The prompt that is open matches too.
    await press(page, "Enter")
    await expect(title(page)).to_have_text("review")
    await field(page, "Search prompts").fill(" Code Review ")
    await expect(names(page)).to_have_text(["code-review", "review-code"])


@pytest.mark.slow
async def test_the_keyboard_keeps_its_place_when_prompts_change(visit, start, tmp_path):
    folder = write(tmp_path / "many", {f"m{n:02}.md": "Text" for n in range(60)})
    page = await visit(await start(wsserver.Registry(folder)), "prompt=m00")
    await expect(title(page)).to_have_text("m00")
    await page.keyboard.type("/")
    await press(page, *["ArrowDown"] * 40)
    await expect(keyboards_row(page)).to_have_text("m40")
    before = await keyboards_row(page).bounding_box()
    write(folder, {f"a{n}.md": "Text" for n in range(30)})
    await expect(page.get_by_text("90 prompts")).to_be_visible()
    await expect(keyboards_row(page)).to_have_text("m40")
    assert await keyboards_row(page).bounding_box() == before

    (folder / "m40.md").unlink()
    await expect(keyboards_row(page)).to_have_text("m41")
    write(folder, {"b.md": "Text"})
    await expect(page.get_by_text("90 prompts")).to_be_visible()
    await press(page, "ArrowDown", "Enter")
    await expect(title(page)).to_have_text("m42")


@pytest.mark.slow
async def test_typing_after_down_goes_on_with_the_search(visit, start, folder):
    write(folder, {"team/one.md": "1", "team/two.md": "2"})
    page = await visit(await start())
    await field(page, "Search prompts").fill("team")
    await expect(names(page)).to_have_count(2)
    await press(page, "ArrowDown", "/", "ArrowDown", "x", "Backspace", "ArrowDown", "t")
    await expect(field(page, "Search prompts")).to_have_value("team/t")
    await press(page, "ArrowDown", "Backspace")
    await expect(names(page)).to_have_count(2)
    await press(page, "ArrowDown", "ArrowDown", "Enter")
    await expect(title(page)).to_have_text("team/two")


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.slow
async def test_long_names_are_shown_whole(visit, start, viewport):
    deep = "customer-support/escalations/{}/enterprise-accounts/billing-disputes/first-reply-{}"
    every = [deep.format(f"region-{n:02}", end) for n in range(40) for end in "abc"] + ["z" * 200]
    registry = wsserver.Registry()
    for name in every:
        registry.prompt(name=name, description="About")(lambda: "Text")
    page = await visit(await start(registry), viewport=viewport)
    await expect(names(page).first).to_have_text(every[0])
    is_cut = "(e) => e.scrollWidth > e.clientWidth || e.scrollHeight > e.clientHeight"
    for parts in (names(page), rows(page)):
        assert not await parts.evaluate_all(f"(all) => all.some({is_cut})")
    await check(page)

    await field(page, "Search prompts").focus()
    steps = [("ArrowDown", 0), ("End", -1), *(("ArrowUp", -n) for n in range(2, 25)), ("Home", 0)]
    for key, index in steps:
        await press(page, key)
        await expect(keyboards_row(page)).to_have_text(every[index])
        await expect(keyboards_row(page)).to_be_in_viewport(ratio=1)
    await field(page, "Search prompts").fill("region-39")
    await expect(names(page)).to_have_text(every[-4:-1])
    await expect(names(page).first).to_be_in_viewport(ratio=1)


async def copy(page, kind):
    await button(page, f"Copy as {kind}").click()
    await expect(page.get_by_text(f"Copied as {kind}")).to_be_visible()
    return await clipboard(page)


async def in_the_console(page, code, token):
    """What the code logs in the page's console, where it is pasted twice."""
    other = await page.context.browser.new_page()
    await other.goto(page.url)
    other.on("dialog", lambda asked: asked.accept(token))
    tools = await other.context.new_cdp_session(other)
    for _ in range(2):
        async with other.expect_console_message() as logged:
            outcome = await tools.send("Runtime.evaluate", {"expression": code, "replMode": True})
            assert "exceptionDetails" not in outcome
    text = (await logged.value).text
    await other.close()
    return text


async def output(*command, stdin="", token=None):
    done = await run(*command, stdin=stdin.encode(), **{"WSSERVER_TOKEN": token} if token else {})
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("has_tokens", [False, True], ids=["open", "with a token"])
@pytest.mark.slow
async def test_each_snippet_runs_as_pasted(visit, start, folder, tmp_path, has_tokens):
    program("curl")
    node = support.node(22)
    declared = "---\narguments: [{name: __proto__}, {name: text}]\n---\n"
    write(folder, {"p.md": declared + "{{ __proto__ }}:{{ text }}"})
    token = tokens.create(tmp_path / "tokens", "me", "read") if has_tokens else None
    page = await visit(await start(tokens=token and tmp_path / "tokens"), "prompt=p")
    if token:
        await sign_in(page, token)
    tricky = "it's \"$(false)\" `x` ${x} !! \\ é😀\t\x7f\x85\u2028\nJSON\n'''"
    text = tricky + "x" * 144_000 + "end"
    await field(page, "__proto__").fill("own")
    await field(page, "text").fill(text)
    await expect(messages(page)).to_contain_text("xend")
    wanted = f"own:{text}"
    curl, python, script = [await copy(page, kind) for kind in ("curl", "Python", "JavaScript")]
    assert not re.search("wss_|[\t\x7f\x85\u2028]", curl + python + script)

    assert await copy(page, "Text") == wanted
    for shell in ("bash", "sh"):
        reply = json.loads(await output(shell, stdin=curl, token=token))
        assert support.texts(reply) == [wanted]
    assert await output(sys.executable, stdin=python, token=token) == wanted + "\n"
    assert await output(*node, stdin=script, token=token) == wanted + "\n"
    file = write(tmp_path, {"call.mjs": script}) / "call.mjs"
    assert await output(*node, file, token=token) == wanted + "\n"
    assert await in_the_console(page, script, token) == wanted
    if token:
        refused = await run(*node, file, WSSERVER_TOKEN="wrong")
        assert (refused.returncode, refused.stdout) == (1, "")
        assert "token" in refused.stderr.partition("Error: ")[2]


@pytest.mark.slow
async def test_what_is_copied_has_the_attached_text(visit, start, folder):
    prompt = "Before\n<!-- attach: _notes.txt -->\n<!-- attach: _pixel.gif -->\nAfter"
    write(folder, {"p.md": prompt, "_notes.txt": "The notes", "_pixel.gif": b"GIF89a"})
    page = await visit(await start(), "prompt=p")
    await expect(messages(page).last).to_have_text("After")
    left_out = "[An attachment is left out: image/gif]"
    assert await copy(page, "Text") == f"Before\n\nThe notes\n\n{left_out}\n\nAfter"
    assert "The notes" in await output(sys.executable, stdin=await copy(page, "Python"))
    assert "The notes" in await output(*support.node(22), stdin=await copy(page, "JavaScript"))


def frames(page):
    return page.locator(".frames li")


async def send(page, message):
    """Sends it from the Wire's console, and gives the newest row once that is the reply."""
    text = message if isinstance(message, str) else json.dumps(message)
    await field(page, "Raw request").fill(text)
    await button(page, "Send").click()
    await expect(page.get_by_text("Answered", exact=True)).to_be_visible()
    return frames(page).first


async def open_wire(visit, server, **options):
    page = await visit(server, **options)
    await expect(rows(page).first).to_be_visible()
    await button(page, "Wire").click()
    await expect(frames(page).first).to_contain_text(re.compile("↓wsserver/status"))
    return page


@pytest.mark.slow
async def test_a_reply_to_a_malformed_frame_is_timed(visit, server):
    page = await open_wire(visit, server)
    malformed = ["{not JSON", "", "null", "[]", '{"id": 1.5}', '{"jsonrpc": "2.0", "id": [1]}']
    for text in malformed:
        reply = await send(page, text)
        await expect(reply.locator("summary")).to_contain_text(re.compile(r"\d\.\d ms$"))
        await expect(reply.locator("pre")).to_contain_text('"error"')


async def test_a_frame_is_shown_unaltered(visit, server):
    page = await open_wire(visit, server)
    odd = r'{"a":1.0,"a":[ ],"b":"\u00e9, \"{:\\"}'
    text = f'{{"jsonrpc":"2.0","id":18446744073709551615,"method":"ping","params":{odd}}}'
    reply = await send(page, text)
    await expect(reply.locator("pre")).to_contain_text('"id": 18446744073709551615,')
    await frames(page).nth(1).locator("summary").click()
    shown = await frames(page).nth(1).locator("pre").text_content()
    assert shown.splitlines()[2:] == [
        '  "id": 18446744073709551615,',
        '  "method": "ping",',
        '  "params": {',
        '    "a": 1.0,',
        '    "a": [ ],',
        r'    "b": "\u00e9, \"{:\\"',
        "  }",
        "}",
    ]


@async_fixture
async def lengthy(start):
    registry = wsserver.Registry()
    registry.prompt(name="long")(lambda size: "word " * (int(size) // 5) + "THE END")
    return await start(registry)


@pytest.mark.parametrize("viewport", [DESKTOP, PHONE], ids=["desktop", "phone"])
@pytest.mark.slow
async def test_all_of_a_long_frame_can_be_reached(visit, lengthy, viewport):
    page = await open_wire(visit, lengthy, viewport=viewport)
    reply = await send(page, get("long", size="50000"))
    await expect(reply).to_contain_text(re.compile(r"The first 20,000 of 50,\d{3} characters"))
    await expect(reply).not_to_contain_text("THE END")
    await check(page)
    await button(reply, "Show all").click()
    await expect(reply).to_contain_text("THE END")

    reply = await send(page, get("long", size="3000000"))
    async with page.expect_download() as saving:
        await button(reply, "Download frame").click()
    saved = json.loads((await (await saving.value).path()).read_text())
    assert support.texts(saved) == ["word " * 600_000 + "THE END"]


@pytest.mark.slow
async def test_the_wire_says_what_it_has_dropped(visit, lengthy):
    page = await open_wire(visit, lengthy)
    for _ in range(3):
        await expect(page.locator(".frames")).not_to_contain_text("dropped")
        await send(page, get("long", size="8000000"))
    await expect(frames(page).nth(4)).to_contain_text("The rest was dropped to save memory")
    await expect(button(page, "Download frame")).to_have_count(2)

    await button(page, "Clear").click()
    await field(page, "Raw request").fill("x")
    for _ in range(101):
        await press(page, "Control+Enter")
        await page.get_by_text("Answered", exact=True).wait_for()
    await expect(page.get_by_text("2 older frames dropped")).to_be_visible()
    await expect(frames(page)).to_have_count(200)


@pytest.mark.parametrize("ending", ["signing out", "a revoked token"])
@pytest.mark.slow
async def test_the_list_and_the_wire_are_emptied_when_access_ends(visit, node, tmp_path, ending):
    file = tmp_path / "tokens"
    token, other = (tokens.create(file, name, "promote") for name in ("me", "other"))
    client = await node(tmp_path / "store.db", other, tokens=file)
    for name in ("secret/served", "secret/archived"):
        await client.publish(name, "---\ntags: [secret]\n---\nA secret")
    await client.archive("secret/archived")
    page = await visit(client.server)
    await sign_in(page, token)
    await expect(rows(page)).to_have_count(2)
    await field(page, "Search prompts").fill("secret")
    await button(page, "Wire").click()
    async with page.expect_websocket() as opening:
        await send(page, get("secret/served"))
    await expect(page.locator(".frames")).to_contain_text("A secret")
    # Rows that are out of sight must go too.
    await button(page, "Wire").click()

    async with (await opening.value).expect_event("close"):
        if ending == "signing out":
            await button(page, "Sign out").click()
        else:
            tokens.revoke(file, "me")
    await expect(field(page, "Token")).to_be_visible()
    for part in ("prompt-list", "wire-panel"):
        await expect(page.locator(part)).not_to_contain_text("secret")
    for name in ("Search prompts", "Raw request"):
        assert "secret" not in await field(page, name).input_value()
    await sign_in(page, other)
    await expect(rows(page)).to_have_count(2)
