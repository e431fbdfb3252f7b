"""A folder's changes, as a connected client sees them."""

import shutil

import pytest

from tests.support import eventually, get, texts, write
from tests.wires import websocket

CHANGED = {"jsonrpc": "2.0", "method": "notifications/prompts/list_changed"}


@pytest.fixture
def folder(tmp_path):
    files = {"a.md": "one", "b.md": '{% include "_p.md" %}', "_p.md": "partial"}
    return write(tmp_path / "library", files)


@pytest.fixture
async def becomes(server, ws, stack):
    """Waits, from one announcement to the next, until a prompt has a text (None: is gone)."""
    listener = await stack.enter_async_context(websocket(server))
    await listener.initialize()

    async def becomes(name, text):
        while True:
            assert await listener.receive() == CHANGED
            reply = await ws.ask(get(name))
            if (texts(reply)[0] if "result" in reply else None) == text:
                return

    return becomes


async def test_each_kind_of_change_is_announced_and_served(folder, becomes):
    (folder / "a.md").write_text("in place")
    await becomes("a", "in place")
    write(folder, {"a.md": "by rename"})
    await becomes("a", "by rename")
    write(folder, {"_p.md": "new partial"})
    await becomes("b", "new partial")
    write(folder, {"new/deep/c.md": "added"})
    await becomes("new/deep/c", "added")
    (folder / "new").rename(folder / "moved")
    await becomes("moved/deep/c", "added")
    write(folder, {"moved/deep/c.md": "still watched"})
    await becomes("moved/deep/c", "still watched")
    (folder / "a.md").unlink()
    await becomes("a", None)


async def test_a_broken_save_keeps_the_last_good_version(folder, ws, becomes, caplog):
    write(folder, {"a.md": "fine\n{% if %}", "_p.md": "{{ open"})
    await eventually(lambda: "a.md:2: template syntax" in caplog.text and "_p.md:1" in caplog.text)
    assert texts(await ws.ask(get("a"))) == ["one"]
    assert texts(await ws.ask(get("b"))) == ["partial"]
    write(folder, {"a.md": "mended"})
    await becomes("a", "mended")


async def test_a_prompt_appears_when_its_missing_partial_does(folder, becomes, caplog):
    write(folder, {"c.md": '{% include "_later.md" %}'})
    await eventually(lambda: "cannot include" in caplog.text)
    write(folder, {"_later.md": "here"})
    await becomes("c", "here")


async def test_the_folder_itself_can_be_replaced(folder, becomes):
    folder.rename(folder.with_name("old"))
    write(folder, {"a.md": "swapped"})
    await becomes("a", "swapped")
    shutil.rmtree(folder)
    write(folder, {"a.md": "made again"})
    await becomes("a", "made again")
    write(folder, {"a.md": "and watched"})
    await becomes("a", "and watched")


async def test_a_client_that_did_not_initialize_is_told_nothing(folder, ws, becomes):
    write(folder, {"a.md": "two"})
    await becomes("a", "two")
    assert len(await ws.replies_to(get("a"))) == 1
