"""Pictures and files as arguments."""

import json
import sys
from base64 import b64encode

import pytest
from playwright.async_api import expect

import wsserver
from tests.support import node, program, run, write
from tests.web.parts import another_tab, async_fixture, button, clipboard, field, link, messages
from tests.web.test_try import PIXEL

pytestmark = pytest.mark.slow
DESCRIBE = """---
arguments:
  - name: question
  - {name: photo, type: image, required: false}
  - {name: report, type: file, required: false}
---
Asked: {{ question }}
<!-- attach: {{ photo }} -->
<!-- attach: {{ report }} -->
"""
# Builds the event that a browser fires for files that are dropped or pasted.
TRANSFER = """(target, [kind, names]) => {
  const data = new DataTransfer();
  for (const name of names) data.items.add(new File([`Text of ${name}`], name));
  const options = { bubbles: true, cancelable: true, clipboardData: data, dataTransfer: data };
  target.dispatchEvent(new (kind === "drop" ? DragEvent : ClipboardEvent)(kind, options));
}"""


@async_fixture
async def page(visit, start, folder):
    write(folder, {"describe.md": DESCRIBE})
    return await visit(await start(), "prompt=describe")


def picture(size):
    """A GIF may have anything after its end."""
    return PIXEL.ljust(size, b"\0")


def attached_image(page):
    return page.get_by_role("img", name="attached image")


async def choose(page, argument, name, content, mime_type="image/gif"):
    async with page.expect_file_chooser() as opening:
        await button(page, f"Choose a file for {argument}").click()
    chooser = await opening.value
    await chooser.set_files({"name": name, "mimeType": mime_type, "buffer": content})


async def test_a_chosen_picture_shows_in_every_view_and_can_be_cleared(visit, client):
    await client.publish("describe", DESCRIBE)
    page = await visit(client.server, "prompt=describe")
    await choose(page, "photo", "<b>cat.gif", picture(1500))
    for view, conversations in (("Try", 1), ("Write", 1), ("Compare", 2)):
        await link(page, view).click()
        await expect(page.get_by_role("group", name="photo")).to_contain_text("<b>cat.gif1.5 kB")
        thumbnail = page.get_by_role("img", name="Thumbnail of <b>cat.gif")
        await expect(thumbnail).to_have_js_property("naturalWidth", 1)
        await expect(attached_image(page)).to_have_count(conversations)
    await page.get_by_role("button", name="Clear photo").click()
    await expect(attached_image(page)).to_have_count(0)
    await link(page, "Try").click()
    await expect(button(page, "Copy as curl")).to_be_enabled()
    await expect(page.get_by_role("group", name="photo")).not_to_contain_text("cat.gif")
    await expect(attached_image(page)).to_have_count(0)


async def test_a_file_is_dropped_or_pasted_and_keeps_its_name(page):
    for kind in ("drop", "paste"):
        await field(page, "URL for report").evaluate(TRANSFER, [kind, [f"{kind} é.txt"]])
        await expect(page.locator("article summary code")).to_have_text(f"{kind} é.txt")
        await expect(messages(page).last).to_have_text(f"Text of {kind} é.txt")
    await field(page, "URL for report").evaluate(TRANSFER, ["drop", ["a.txt", "b.txt"]])
    await expect(field(page, "report")).to_contain_text("one file at a time")
    await choose(page, "report", "blank.txt", b"", "text/plain")
    await expect(field(page, "report")).to_contain_text("blank.txt is empty")
    await choose(page, "photo", "notes.txt", b"Words", "text/plain")
    await expect(field(page, "photo")).to_contain_text("notes.txt")
    await expect(page.get_by_text("photo must be a picture")).to_be_visible()


async def test_a_url_replaces_a_file_is_remembered_and_is_not_fetched(page):
    requested = []
    page.on("request", lambda sent: requested.append(sent.url))
    url = page.url.partition("#")[0] + "elsewhere.png"
    await choose(page, "photo", "cat.gif", PIXEL)
    await expect(attached_image(page)).to_be_visible()
    await field(page, "URL for photo").fill(url)
    await expect(page.locator("article code")).to_have_text(url)
    await page.reload()
    await expect(page.locator("article code")).to_have_text(url)
    await expect(field(page, "photo")).not_to_contain_text("cat.gif")
    assert requested
    assert url not in requested


async def test_a_long_data_url_becomes_a_file(page):
    url = "data:image/gif;base64," + b64encode(picture(20_000)).decode()
    await field(page, "URL for photo").fill(url)
    await expect(field(page, "photo")).to_contain_text("pasted.gif20.0 kB")
    await expect(attached_image(page)).to_have_attribute("src", url)
    await field(page, "URL for photo").fill(url + "?")
    await expect(field(page, "photo")).to_contain_text("A URL can have 8,000 characters")


async def test_the_form_refuses_what_one_message_cannot_hold(visit, start, folder):
    write(folder, {"describe.md": DESCRIBE})
    server = await start(
        wsserver.Registry(folder, limits=wsserver.Limits(max_message_bytes=100_000))
    )
    page = await visit(server, "prompt=describe")
    sizes = []
    page.on(
        "websocket", lambda socket: socket.on("framesent", lambda sent: sizes.append(len(sent)))
    )
    await page.reload()
    await choose(page, "photo", "large.gif", picture(75_000))
    refusal = field(page, "photo").get_by_role("alert")
    await expect(refusal).to_contain_text("large.gif is too large to send: it has 75,000 bytes")
    room = int((await refusal.inner_text()).split("room for ")[1].split(".")[0].replace(",", ""))
    assert room > 73_000
    await field(page, "question").fill("Still here?")
    await expect(messages(page)).to_have_text("Asked: Still here?")
    assert max(sizes) < 2000

    await field(page, "question").fill("")
    await choose(page, "photo", "large.gif", picture(room))
    await expect(attached_image(page)).to_be_visible()
    await choose(page, "report", "small.txt", b"x" * 1000, "text/plain")
    await expect(field(page, "report")).to_contain_text("small.txt is too large to send")
    await expect(attached_image(page)).to_be_visible()


async def test_a_file_takes_no_storage_and_its_loss_is_told(page):
    await field(page, "question").fill("What is it?")
    await choose(page, "photo", "large.gif", picture(3_000_000))
    await expect(attached_image(page)).to_be_visible()
    assert await page.evaluate("JSON.stringify([localStorage, sessionStorage]).length") < 2000
    await page.reload()
    for tab in (page, await another_tab(page)):
        await expect(field(tab, "photo")).to_contain_text("large.gif was not kept")
        await expect(messages(tab)).to_have_text("Asked: What is it?")
        await expect(attached_image(tab)).to_have_count(0)


async def test_the_oldest_file_gives_way_in_memory(visit, start, folder):
    unused = "---\narguments: [{name: photo, type: file}]\n---\nOf %s"
    write(folder, {f"{name}.md": unused % name for name in "ab"})
    server = await start(
        wsserver.Registry(folder, limits=wsserver.Limits(max_message_bytes=30_000_000))
    )
    page = await visit(server, "prompt=a")
    for name in "ab":
        await page.goto(f"{server.http_url}/#prompt={name}")
        await expect(page.get_by_role("heading", level=1)).to_have_text(name)
        await choose(page, "photo", f"{name}.bin", bytes(16_100_000), "application/zip")
        await expect(messages(page)).to_have_text(f"Of {name}")
    await page.goto(f"{server.http_url}/#prompt=a")
    await expect(field(page, "photo")).to_contain_text("a.bin was not kept")


async def test_a_file_follows_a_renamed_prompt(page, folder):
    await choose(page, "photo", "cat.gif", PIXEL)
    await expect(attached_image(page)).to_be_visible()
    (folder / "describe.md").rename(folder / "renamed.md")
    await expect(page.get_by_role("heading", level=1)).to_have_text("renamed")
    await expect(page.get_by_role("img", name="Thumbnail of cat.gif")).to_be_visible()


async def test_snippets_read_the_files_from_disk(page, tmp_path):
    question, name = 'it\'s "blob":""}} %s \\', "-it's $(false) é.txt"
    content = picture(300_000)
    disk = write(tmp_path / "disk", {"cat.gif": content, name: "From the disk"})
    await field(page, "question").fill(question)
    await choose(page, "photo", "cat.gif", content)
    await choose(page, "report", name, b"From the form", "text/plain")
    await expect(messages(page)).to_have_text([f"Asked: {question}", "From the form"])
    await expect(attached_image(page)).to_be_visible()
    copied = {}
    for kind in ("curl", "Python", "JavaScript"):
        await button(page, f"Copy as {kind}").click()
        await expect(page.get_by_text(f"Copied as {kind}")).to_be_visible()
        copied[kind] = await clipboard(page)
        assert len(copied[kind]) < 1500

    printed = await run(sys.executable, "-c", copied["Python"], cwd=disk)
    assert printed.stdout == f"Asked: {question}\n{content}\nFrom the disk\n"
    program("curl")
    by_curl = json.loads((await run("sh", "-c", copied["curl"], cwd=disk)).stdout)
    by_node = await run(*node(), "--input-type=module", "-e", copied["JavaScript"], cwd=disk)
    assert json.loads(by_node.stdout) == by_curl["result"]["messages"]
    text, photo, report = (message["content"] for message in by_curl["result"]["messages"])
    assert text["text"] == f"Asked: {question}"
    assert photo["data"] == b64encode(content).decode()
    assert report["resource"]["text"] == "From the disk"
