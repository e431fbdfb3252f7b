"""History, comparison, promotion and rollback; signing in, and the wire."""

import pytest
from playwright.async_api import expect

from tests.web.parts import button, field, messages, sign_in
from wsserver.access import tokens


async def test_compare_promote_roll_back_and_archive(visit, client):
    await client.publish("p", "Old {{ x }}")
    await client.publish("p", "New {{ x }}", label="staging", message="Fresher")
    page = await visit(client.server, "prompt=p&view=ship")
    other = await visit(client.server, "prompt=p")
    await expect(page.locator("history-list li").first).to_contain_text("Fresherpublish by local")
    await expect(page.locator("del, ins")).to_have_text(["-Old {{ x }}", "+New {{ x }}"])

    dialog = page.get_by_role("dialog")
    await button(page, "Promote…").click()
    await expect(dialog).to_contain_text("productionv1 → v2")
    await expect(dialog.locator("ins")).to_have_text("+New {{ x }}")
    await button(page, "Promote").click()
    await expect(messages(other)).to_have_text("New")

    await button(page, "Roll back production").click()
    await expect(dialog).to_contain_text("v2 → v1")
    # What was shown is no longer what would happen, so the page shows it again.
    await client.publish("p", "Newest")
    await expect(dialog).to_contain_text("this is a new plan")
    await expect(dialog).to_contain_text("v3 → v2")
    await expect(dialog).to_contain_text("'x' is a new required argument")
    await field(page, "I have read the new plan").check()
    await button(page, "Roll back").click()
    await expect(page.get_by_role("link", name="production v2")).to_be_visible()

    await button(page, "Archive…").click()
    await button(page, "Archive").click()
    await expect(other.get_by_text("This prompt is archived")).to_be_visible()
    await button(page, "Restore…").click()
    await field(page, "Version").select_option("3")
    await field(page, "Bring back what was undone").check()
    await button(page, "Restore").click()
    await expect(messages(other)).to_have_text("Newest")


@pytest.mark.slow
async def test_a_long_history_comes_a_page_at_a_time(visit, client):
    for number in range(55):
        await client.publish("p", str(number))
    page = await visit(client.server, "prompt=p&view=ship")
    await button(page, "Show older").click()
    await expect(page.locator("history-list li")).to_have_count(55)
    await button(page, "Diff of revision 3").click()
    await expect(page.locator("del, ins")).to_have_text(["-0", "+1"])


@pytest.mark.slow
async def test_signing_in_and_what_each_scope_is_told(visit, guarded):
    server, keys, file = guarded
    page = await visit(server, "prompt=p&view=write")
    await sign_in(page, "wrong")
    await expect(page.get_by_text("That token is unknown")).to_be_visible()
    await sign_in(page, keys["read"])
    reason = "editing takes the scope write, and the token read has the scope read"
    await expect(page.get_by_text(reason)).to_be_visible()
    await expect(field(page, "Source")).not_to_be_editable()

    await button(page, "Sign out").click()
    await sign_in(page, keys["write"])
    await page.get_by_role("link", name="Ship").click()
    await page.reload()
    await button(page, "Promote…").click()
    await field(page, "Label").fill("production")
    await expect(page.get_by_text("Changing production takes the scope promote")).to_be_visible()
    await expect(button(page, "Promote")).to_be_disabled()
    await page.keyboard.press("Escape")
    tokens.revoke(file, "write")
    await expect(field(page, "Token")).to_be_visible()


@pytest.mark.slow
async def test_the_wire_is_bounded_has_timings_and_no_token(visit, guarded):
    server, keys, _ = guarded
    page = await visit(server, "prompt=p")
    await sign_in(page, keys["read"])
    await expect(messages(page)).to_have_text("One")
    await button(page, "Wire").click()
    frames = page.locator(".frames li")
    await button(page, "Send").click()
    await expect(frames.first).to_contain_text('"result": {}')
    await expect(frames.first.locator("summary")).to_contain_text(["batch of 2"])
    await expect(frames.first.locator("summary")).to_contain_text(" ms")
    await field(page, "Raw request").fill(f"not JSON {keys['write']}")
    await page.keyboard.press("Control+Enter")
    await expect(frames.first).to_contain_text("Parse error")
    await frames.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    await expect(page.locator(".frames")).to_contain_text('"token": "(hidden)"')
    assert "wss_" not in await page.locator(".frames").inner_text()

    for _ in range(60):
        for view in ("Ship", "Try"):
            await page.evaluate(f"location.hash = 'prompt=p&view={view.lower()}'")
    await expect(frames).to_have_count(200)
