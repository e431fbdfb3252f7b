"""A write does exactly what its dialog showed, once."""

import pytest
from playwright.async_api import expect

from tests.support import write
from tests.web.parts import button, dialog, field, link, messages, publish

pytestmark = pytest.mark.slow
WRITE, SHIP = "prompt=p&view=write", "prompt=p&view=ship"
MERGE = "Merge their change into my draft"


async def versions(client, *texts):
    for text in texts:
        await client.publish("p", text, allow_breaking=True)


async def labels(client):
    return (await client.history("p"))["labels"]


async def test_a_draft_begun_after_anothers_publish_does_not_replace_it(visit, client):
    await versions(client, "A\nB\nC")
    page = await visit(client.server, WRITE)
    await client.publish("p", "theirs\nB\nC", label="staging", base="p@1")
    await expect(link(page, "staging v2")).to_be_visible()
    await field(page, "Source").fill("A\nB\nmine")
    await button(page, "Publish…").click()
    await field(page, "Label").fill("staging")
    await expect(dialog(page)).to_contain_text(
        "p@staging: the new text does not build on version 2"
    )
    await expect(button(page, "Publish")).to_be_disabled()
    await button(page, "Review their change").click()
    await expect(page.locator(".aside :is(del, ins)")).to_have_text(["-A", "+theirs"])

    await button(page, "Take theirs").click()
    await expect(field(page, "Source")).to_have_value("theirs\nB\nC")
    await button(page, "Undo").click()
    await button(page, MERGE).click()
    await button(page, "Publish…").click()
    await expect(dialog(page).locator("del, ins")).to_have_text(["-C", "+mine"])
    await button(page, "Publish").click()
    await expect(link(page, "staging v3")).to_be_visible()
    assert (await client.get("p@staging")).text == "theirs\nB\nmine"


async def test_a_merge_keeps_a_hotfix_and_can_be_undone_later(visit, client):
    await versions(client, "A\nB\nC\nD\nE")
    await client.publish("p", "theirs\nB\nC\nD\nE", label="staging", base="p@1")
    await client.publish("p", "A\nB\nhotfix\nD\nE", base="p@1")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("A\nB\nhotfix\nD\nmine")
    await field(page, "Draft for").select_option("staging")
    await button(page, MERGE).click()
    await expect(field(page, "Source")).to_have_value("theirs\nB\nhotfix\nD\nmine")
    await link(page, "Try").click()
    await page.reload()
    await link(page, "Write").click()
    await button(page, "Undo").click()
    await expect(field(page, "Source")).to_have_value("A\nB\nhotfix\nD\nmine")
    await button(page, MERGE).click()
    await publish(page)

    # The merge has both parents, so it goes on to production with no second conflict.
    await expect(field(page, "Source")).to_have_value("theirs\nB\nhotfix\nD\nmine")
    await field(page, "Source").fill("theirs\nB\nhotfix\nD\nmore")
    await publish(page, label="production")
    assert (await client.get("p")).text == "theirs\nB\nhotfix\nD\nmore"


async def test_a_draft_does_not_quietly_undo_a_rollback(visit, client):
    await versions(client, "A\nB\nC", "bad\nB\nC")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("bad\nB\nmine")
    await client.rollback("p")
    await expect(page.get_by_text("p@production has gone back from v2")).to_be_visible()
    await button(page, "Publish…").click()
    await expect(dialog(page)).to_contain_text(
        "holds version 1, and this edit is based on version 2"
    )
    await button(page, "Review their change").click()
    await button(page, MERGE).click()
    await expect(field(page, "Source")).to_have_value("A\nB\nmine")


async def test_any_leftover_marker_blocks_publishing(visit, client):
    await versions(client, "Heading\n=======\nA")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Heading\n=======\nmine")
    await versions(client, "Heading\n=======\ntheirs")
    await button(page, MERGE).click()
    for marker in ("<<<<<<< mine", "======= mine above, theirs below", ">>>>>>> theirs"):
        await field(page, "Source").fill(f"Heading\n=======\nmine\n{marker}\ntheirs")
        await expect(page.locator("[data-problem=error]")).to_have_text(marker)
        await expect(button(page, "Publish…")).to_be_disabled()
    await field(page, "Source").fill("Heading\n=======\nmine\n=======\ntheirs")
    await publish(page)


@pytest.mark.parametrize("name", ["p", "plain"])
async def test_the_preview_and_the_publish_use_the_targets_partial(visit, client, tmp_path, name):
    files = {"p.md": '{% include "_x.md" %} word', "plain.md": "word", "_x.md": "Old"}
    await client.push(write(tmp_path / "own", files))
    await client.push(write(tmp_path / "own", {"_x.md": "New"}), label="staging")
    page = await visit(client.server, f"prompt={name}&view=write")
    await field(page, "Source").fill('{% include "_x.md" %} edited')
    await expect(messages(page)).to_have_text("Old edited")
    await field(page, "Draft for").select_option("staging")
    await expect(messages(page)).to_have_text("New edited")
    await publish(page)
    assert (await client.get(f"{name}@staging")).text == "New edited"
    await client.pull(tmp_path / "pulled", label="staging")


async def test_a_draft_for_one_label_under_anothers_chip_asks_which(visit, client):
    await versions(client, "One")
    await client.promote("p", "staging")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("Two")
    await link(page, "staging v1").click()
    await expect(page.get_by_text("shows your draft for production")).to_be_visible()
    await page.keyboard.press("Control+s")
    await expect(dialog(page)).to_contain_text("for production, but staging is selected")
    await page.keyboard.press("Enter")
    await button(page, "Cancel").click()
    await button(page, "Make it a draft for staging").click()
    await publish(page)
    assert await labels(client) == {"production": 1, "staging": 2, "latest": 2}


async def test_nothing_is_queued_while_the_server_is_away(visit, client, behind_proxy):
    await versions(client, "One")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, WRITE, may_lose_server=True)
    await field(page, "Source").fill("Two")
    await button(page, "Publish…").click()
    await expect(button(page, "Publish")).to_be_enabled()
    proxy.is_down = True
    proxy.cut()
    await expect(button(page, "Publish")).to_be_disabled()
    await field(page, "Message").press("Enter")
    await button(page, "Cancel").click()
    await button(page, "Publish…").click()
    await expect(dialog(page)).to_contain_text("Waiting for the server…")
    await button(page, "Cancel").click()
    proxy.is_down = False
    await field(page, "Source").fill("Three")
    await publish(page)
    assert ((await client.get("p")).text, (await labels(client))["latest"]) == ("Three", 2)


async def test_the_client_does_not_queue_a_write_if_told_so(visit, client):
    await versions(client, "One")
    page = await visit(client.server)
    outcomes = await page.evaluate("""async () => {
        const client = (await import("./client.js")).connect();
        const unsent = client.publish("p", "Two", {queue: false}).catch((error) => error.name);
        const queued = await client.publish("p", "Three");
        const sent = await client.publish("p", "Four", {queue: false});
        return [await unsent, queued.changes[0].to, sent.changes[0].to];
    }""")
    assert outcomes == ["Unavailable", 2, 3]


async def test_a_rollback_whose_reply_is_lost_is_found_and_not_repeated(
    visit, client, behind_proxy
):
    await versions(client, "One", "Two", "Three")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, SHIP, may_lose_server=True)
    await button(page, "Roll back production").click()
    await expect(dialog(page)).to_contain_text("v3 → v2")
    proxy.is_down, proxy.cuts_at = True, lambda data: b'"changes"' in data
    await button(page, "Roll back").click()
    await expect(dialog(page)).to_contain_text("Finding out whether the change was made")
    await expect(button(page, "Roll back")).to_be_disabled()
    proxy.is_down = False
    await expect(page.get_by_text("p: production is v2")).to_be_in_viewport()
    await expect(dialog(page)).to_have_count(0)
    assert (await labels(client))["production"] == 2


async def test_a_write_that_never_arrived_is_sent_again(visit, client, behind_proxy):
    await versions(client, "One", "Two", "Three")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, SHIP, may_lose_server=True)
    await button(page, "Roll back production").click()
    await expect(dialog(page)).to_contain_text("v3 → v2")
    proxy.stall()
    await button(page, "Roll back").click()
    await expect(dialog(page)).to_contain_text("Waiting for the reply")
    proxy.cut()
    await expect(link(page, "production v2")).to_be_visible()


async def test_after_anothers_rollback_a_tap_does_not_go_back_again(visit, client):
    await versions(client, *("\n".join([word] * 200) for word in ("One", "Two", "Three")))
    page = await visit(client.server, SHIP, viewport={"width": 390, "height": 660}, has_touch=True)
    await expect(button(page, "Roll back production")).to_be_in_viewport(ratio=1)
    for name in ("Roll back production", "Unlabel production"):
        assert (await button(page, name).bounding_box())["height"] >= 44
    await button(page, "Roll back production").tap()
    await dialog(page).locator("ins").last.scroll_into_view_if_needed()
    await client.rollback("p")
    for text in ("this is a new plan", "v2 → v1"):
        await expect(dialog(page).get_by_text(text)).to_be_in_viewport(ratio=1)
    await expect(button(page, "Roll back")).to_be_in_viewport(ratio=1)
    await field(page, "I have read the new plan").tap()
    await expect(page.get_by_text("to tick, above: further-back")).to_be_in_viewport(ratio=1)
    await expect(button(page, "Roll back")).to_be_disabled()


async def test_a_refused_publish_stays_open_and_says_why(visit, client, behind_proxy):
    await versions(client, "Long\n" * 200)
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, WRITE)
    await field(page, "Source").fill("Longer\n" * 200)
    await button(page, "Publish…").click()
    await dialog(page).locator("ins").last.scroll_into_view_if_needed()
    # The page hears of the other write only after it has sent its own.
    await page.evaluate("""() => {
        const send = WebSocket.prototype.send;
        WebSocket.prototype.send = function (text) {
            if (!text.includes("writeId")) return send.call(this, text);
            window.release = () => send.call(this, text);
        };
    }""")
    await button(page, "Publish").click()
    await versions(client, "Theirs")
    await page.evaluate("release()")
    await expect(dialog(page).get_by_text("Nothing was changed")).to_be_in_viewport()
    await expect(button(page, "Review their change")).to_be_in_viewport()
    assert (await client.get("p")).text == "Theirs"


async def test_back_closes_a_dialog(visit, client):
    await versions(client, "One", "Two")
    page = await visit(client.server)
    await page.evaluate(f"location.hash = '{SHIP}'")
    await button(page, "Roll back production").click()
    await page.go_back()
    await expect(dialog(page)).to_have_count(0)


async def test_promote_offers_what_is_compared_and_nothing_rolled_back(visit, client):
    await versions(client, "One")
    for text in ("Two", "Three"):
        await client.publish("p", text, label="staging")
    page = await visit(client.server, SHIP)
    await field(page, "To").select_option("2")
    await button(page, "Promote…").click()
    await expect(field(page, "Version")).to_have_value("2")
    await button(page, "Cancel").click()

    await field(page, "To").select_option("3")
    await client.promote("p@3", "production")
    await client.rollback("p")
    await expect(page.locator("history-list li").first).to_contain_text("rollback")
    await button(page, "Promote…").click()
    await expect(field(page, "Version")).to_have_value("2")
    await field(page, "Version").select_option("3")
    await expect(dialog(page)).to_contain_text("p@production: version 3 was rolled back")


async def test_restore_offers_what_was_served_and_checks_any_other(visit, client):
    await versions(client, "One", "{{ needed }}")
    await client.rollback("p")
    await client.archive("p")
    page = await visit(client.server, "prompt=p")
    await button(page, "Restore…").click()
    await expect(dialog(page)).to_contain_text("productionnone → v1")
    await field(page, "Version").select_option("2")
    await expect(dialog(page)).to_contain_text("'needed' is a new required argument")
    await expect(dialog(page)).to_contain_text("p@production: version 2 was rolled back")
    await expect(dialog(page).locator("del, ins")).to_have_text(["-One", "+{{ needed }}"])
    await field(page, "Version").select_option("1")
    await button(page, "Restore").click()
    await expect(messages(page)).to_have_text("One")


async def test_a_removed_label_rolls_back_and_no_version_goes_missing(visit, client):
    await versions(client, "One", "Two", "Three")
    for number in range(52):
        await client.promote(f"p@{number % 2 + 1}", "production", accept=["discards"])
    await client.archive("p")
    page = await visit(client.server, SHIP)
    await expect(field(page, "To").locator("option")).to_have_count(3)
    await button(page, "Roll back production").click()
    await button(page, "Roll back").click()
    await expect(link(page, "production v2")).to_be_visible()


async def test_a_dialog_says_that_callers_will_fail_or_that_a_label_is_new(visit, client):
    await versions(client, "One")
    await client.promote("p", "staging")
    page = await visit(client.server, SHIP)
    for opener, callers in [("Unlabel production", "p"), ("Archive…", "p, p@staging")]:
        await button(page, opener).click()
        await expect(dialog(page)).to_contain_text(f"Callers of {callers} will fail")
        await page.keyboard.press("Escape")
    await button(page, "Promote…").click()
    await field(page, "Label").fill("prodution")
    warning = dialog(page).locator(".moves .warning")
    await expect(warning).to_have_text("prodution is a new label; did you mean 'production'?")
    await field(page, "Label").fill("canary")
    await expect(warning).to_have_text("The label canary is new: no prompt has it yet.")


async def test_promote_asks_again_when_its_version_loses_a_label(visit, client):
    await versions(client, "One")
    await client.publish("p", "Two", label="staging")
    page = await visit(client.server, SHIP)
    await button(page, "Promote…").click()
    await expect(dialog(page).locator(".move")).to_contain_text("v1 → v2")
    await client.publish("p", "Three", label="staging")
    await expect(field(page, "Version").locator("option")).to_have_text(
        ["v3 · staging", "v2", "v1 · production"]
    )
    await expect(field(page, "Version")).to_have_value("2")
    await expect(page.get_by_label("I have read the new plan")).not_to_be_checked()


async def test_a_removed_labels_last_change_must_be_settled_and_the_message_is_kept(visit, client):
    await versions(client, "A\nB\nC")
    page = await visit(client.server, WRITE)
    await field(page, "Source").fill("A\nB\nmine")
    await button(page, "Publish…").click()
    await field(page, "Message").fill("Why")
    await versions(client, "theirs\nB\nC")
    await client.archive("p")
    await expect(page.get_by_text("This prompt is archived. Publishing")).to_be_visible()
    await button(page, "Review their change").click()
    await button(page, MERGE).click()
    await button(page, "Publish…").click()
    await expect(field(page, "Message")).to_have_value("Why")
    await button(page, "Publish").click()
    await expect(link(page, "production v3")).to_be_visible()
    assert (await client.get("p")).text == "theirs\nB\nmine"


async def test_a_draft_that_grew_during_its_publish_builds_on_it(visit, client, behind_proxy):
    await versions(client, "One")
    proxy = await behind_proxy(client.server)
    page = await visit(proxy, WRITE, may_lose_server=True)
    await field(page, "Source").fill("Two")
    await button(page, "Publish…").click()
    await expect(button(page, "Publish")).to_be_enabled()
    proxy.is_down, proxy.cuts_at = True, lambda data: b'"changes"' in data
    await button(page, "Publish").click()
    await expect(dialog(page)).to_contain_text("No reply came")
    await page.keyboard.press("Escape")
    await field(page, "Source").fill("Two and more")
    proxy.is_down = False
    await expect(page.get_by_text("p: production is v2")).to_be_visible()
    await publish(page)
    assert (await client.get("p")).text == "Two and more"
