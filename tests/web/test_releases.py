"""A whole release: what differs, Promote all and Revert; and what a team's token is shown."""

import pytest
from playwright.async_api import expect

from tests.support import write
from tests.web.parts import (
    another_tab,
    async_fixture,
    button,
    check_everywhere,
    confirm,
    dialog,
    field,
    link,
    progress,
    publish,
    sign_in,
)
from tests.web.test_safety import MARKUP
from wsserver.access import tokens

pytestmark = pytest.mark.slow
RELEASE = "page=release"
BRING_BACK = "Bring back what was undone"
SHARED = {"a.md": 'A {% include "_tone.md" %}', "b.md": 'B {% include "_tone.md" %}', "c.md": "C"}
BEFORE = {"a": 1, "b": 1, "c": 1, "old": 1}
AFTER = {"a": 2, "b": 2, "c": 1, "new": 1, "old": 1}


@async_fixture
async def staged(node, tmp_path):
    """Staging has an edited partial and a new prompt, and lacks one that production has."""
    client = await node(tmp_path / "store.db")
    await client.push(write(tmp_path / "one", {**SHARED, "_tone.md": "warm", "old.md": "Old"}))
    second = write(tmp_path / "two", {**SHARED, "_tone.md": "cold", "new.md": "New"})
    await client.push(second, label="staging")
    return client


async def served(client):
    return {prompt.name: prompt.version for prompt in await client.list()}


def differences(page):
    return page.locator("difference-row summary")


async def test_ship_undo_and_stay_undone(visit, staged, python_agent):
    await python_agent(staged.server, "billing")
    page = await visit(staged.server)
    await link(page, "Release").click()
    await expect(page.get_by_text("3 prompts in staging would change production")).to_be_visible()
    await button(page, "List them").click()
    await expect(differences(page)).to_have_text(
        ["av1 → v2", "bv1 → v2", "newnone → v1new to production", "oldv1not in staging"]
    )
    for row in (0, 2):
        await differences(page).nth(row).press("Enter")
    await expect(page.locator("difference-row :is(del, ins)")).to_have_text(
        ["-warm", "+cold", "+New"]
    )

    await button(page, "Promote all…").click()
    await expect(dialog(page)).to_contain_text("changes for 3 prompts")
    await expect(dialog(page)).to_contain_text("old@production stays at v1")
    await field(page, "Message").fill("Colder")
    await confirm(page, "Promote all")
    await expect(progress(page)).to_contain_text("1 of 1 have it")
    await expect(page.locator("revision-list li").first).to_contain_text(
        "ColderRevision 3 · promote by local"
    )
    assert await served(staged) == AFTER

    await button(page, "Revert revision 3").click()
    await expect(dialog(page)).to_contain_text("This leaves new in place")
    await confirm(page, "Revert")
    assert await served(staged) == {**BEFORE, "new": 1}
    await button(page, "Revert revision 3").click()
    await expect(dialog(page)).to_contain_text("This would change nothing")
    await expect(button(page, "Revert")).to_be_disabled()
    await field(page, "Remove the labels that it created").check()
    await expect(dialog(page)).to_contain_text("Callers of new will fail")
    await confirm(page, "Revert")
    assert await served(staged) == BEFORE
    await expect(button(page, "Revert revision 3")).to_be_hidden()

    await button(page, "Promote all…").click()
    await expect(dialog(page).get_by_text("a@production: version 2 was reverted")).to_have_count(1)
    await expect(button(page, "Promote all")).to_be_disabled()
    await field(page, BRING_BACK).check()
    # A tick does not carry over to another plan.
    await field(page, "Remove production from prompts that lack staging").check()
    await expect(dialog(page)).to_contain_text("Callers of old will fail")
    await expect(field(page, BRING_BACK)).not_to_be_checked()
    await field(page, BRING_BACK).check()
    await confirm(page, "Promote all")
    assert await served(staged) == {"a": 2, "b": 2, "c": 1, "new": 1}
    await expect(page.get_by_text("staging and production serve the same 4")).to_be_visible()
    await expect(button(page, "Promote all…")).to_be_disabled()


async def test_what_would_break_comes_first_and_takes_a_tick(visit, staged):
    await staged.publish("c", "{{ gone }}", allow_breaking=True)
    await staged.publish("c", "{{ needed }}", label="staging", allow_breaking=True)
    page = await visit(staged.server, RELEASE)
    await expect(differences(page).first).to_contain_text("'needed' is a new required argument")
    await button(page, "Promote all…").click()
    await expect(dialog(page)).to_contain_text("c@production: 'gone' was")
    await expect(button(page, "Promote all")).to_be_disabled()
    await field(page, "Break callers").press("Space")
    await field(page, "Discard other work").check()
    await confirm(page, "Promote all")
    assert (await served(staged))["c"] == 3


async def test_two_tabs_promote_once_and_a_push_meanwhile_is_a_new_plan(visit, staged):
    page = await visit(staged.server, RELEASE)
    tab = await another_tab(page)
    for each in (page, tab):
        await button(each, "Promote all…").click()
        await expect(button(each, "Promote all")).to_be_enabled()
    await staged.publish("c", "Untested", label="staging")
    await expect(dialog(page)).to_contain_text("changes for 4 prompts")
    await expect(button(page, "Promote all")).to_be_disabled()
    await field(page, "I have read the new plan").check()
    await confirm(page, "Promote all")
    await expect(dialog(tab)).to_contain_text("This would change nothing")
    await expect(button(tab, "Promote all")).to_be_disabled()
    assert (await staged.status())["revision"] == 4


async def test_a_revert_does_not_undo_anothers_later_change(visit, staged):
    await staged.promote_all("staging", "production")
    page = await visit(staged.server, RELEASE)
    await button(page, "Revert revision 3").click()
    await expect(button(page, "Revert")).to_be_enabled()
    await staged.publish("a", "Hotfix", message="Urgent")
    await expect(dialog(page)).to_contain_text(
        "a@production: since revision 3, it moved to version 3"
    )
    await expect(button(page, "Revert")).to_be_disabled()


@pytest.mark.parametrize("verb", ["Promote all", "Revert"])
async def test_a_lost_reply_is_found_and_not_repeated(visit, staged, behind_proxy, verb):
    if verb == "Revert":
        await staged.promote_all("staging", "production")
    revision = (await staged.status())["revision"]
    proxy = await behind_proxy(staged.server)
    page = await visit(proxy, RELEASE, may_lose_server=True)
    await button(page, "Revert revision 3" if verb == "Revert" else "Promote all…").click()
    await expect(button(page, verb)).to_be_enabled()
    proxy.is_down, proxy.cuts_at = True, lambda data: b'"changes"' in data
    await button(page, verb).click()
    await expect(dialog(page)).to_contain_text("Finding out whether the change was made")
    proxy.is_down = False
    await expect(dialog(page)).to_have_count(0)
    await expect(progress(page)).to_contain_text(f"Revision {revision + 1}")
    assert (await staged.status())["revision"] == revision + 1


async def test_the_labels_are_in_the_address_and_may_be_empty(visit, client):
    page = await visit(client.server, RELEASE)
    await expect(page.get_by_text("no prompt has the label staging")).to_be_visible()
    await field(page, "From").select_option("production")
    await expect(page.get_by_text("Choose two different labels")).to_be_visible()
    await field(page, "In").select_option("staging")
    await page.reload()
    await expect(page.get_by_text("Nothing is in staging yet")).to_be_visible()
    await expect(differences(page)).to_have_count(len(await client.list()))
    await button(page, "Promote all…").click()
    await confirm(page, "Promote all")
    assert (await client.compare("staging", "production"))["changes"] == []


async def test_long_lists_come_in_parts(visit, staged, tmp_path):
    many = {f"many/{number}.md": "Text" for number in range(130)}
    await staged.push(write(tmp_path / "many", many), label="staging")
    for number in range(11):
        await staged.publish("old", str(number))
    page = await visit(staged.server, RELEASE)
    await expect(differences(page)).to_have_count(100)
    await button(page, "Show more").click()
    await expect(differences(page)).to_have_count(133)
    await button(page, "Older").click()
    earlier = page.locator(".earlier-changes li")
    await expect(earlier).to_contain_text(["Revision 1 "])
    await button(page, "Show them").click()
    await expect(earlier.locator("summary")).to_have_count(4)
    await button(page, "Promote all…").click()
    await expect(dialog(page)).to_contain_text("And 33 more moves")
    await expect(dialog(page)).not_to_contain_text("There is no diff")


async def test_a_reader_sees_the_release_and_cannot_ship_it(visit, guarded):
    server, keys, _ = guarded
    page = await visit(server, RELEASE)
    await sign_in(page, keys["read"])
    await differences(page).click()
    await expect(page.locator("difference-row :is(del, ins)")).to_have_text(["-One", "+Two"])
    await expect(page.get_by_text("changing production takes the scope promote")).to_be_visible()
    for name in ("Promote all…", "Revert revision 1"):
        await expect(button(page, name)).to_be_disabled()


async def test_a_teams_token_is_told_its_prefixes_and_the_protected_labels(visit, node, tmp_path):
    file = tmp_path / "tokens.json"
    key = tokens.create(file, "billing", "write", ["billing/", "tax/"])
    client = await node(tmp_path / "store.db", key, tokens=file, protect=["stag?ng", "eu.*"])
    page = await visit(client.server)
    await sign_in(page, key)
    await expect(page.locator(".who")).to_have_text("billing · write · only billing/, tax/")
    await button(page, "New prompt").click()
    await expect(dialog(page)).to_contain_text("a name must start with billing/ or tax/")
    await page.keyboard.type("invoice")
    await expect(field(page, "Name")).to_have_value("billing/invoice")
    await page.keyboard.press("Enter")

    await button(page, "Publish…").click()
    await expect(field(page, "Label")).to_have_value("draft")
    for label in ("staging", "eu.west"):
        await field(page, "Label").fill(label)
        await expect(dialog(page)).to_contain_text(f"Changing {label} takes the scope promote")
        await expect(button(page, "Publish")).to_be_disabled()
    await button(page, "Cancel").click()
    await publish(page, label="eu-west")
    await expect(link(page, "eu-west v1")).to_be_visible()


async def test_everyone_can_use_it_and_text_stays_text(visit, staged):
    await staged.publish("a", MARKUP, label="staging")
    await staged.promote_all("staging", "production", message=MARKUP)
    await staged.revert(4)
    viewport = {"width": 390, "height": 660}
    page = await visit(staged.server, RELEASE, viewport=viewport)
    await differences(page).first.click()
    for part in ("difference-list", ".earlier-changes"):
        await expect(page.locator(part)).to_contain_text(MARKUP)
    await check_everywhere(page)
    await button(page, "Promote all…").click()
    for control in (page.get_by_text("Still to tick, above: undone"), button(page, "Promote all")):
        await expect(control).to_be_in_viewport(ratio=1)
    await check_everywhere(page)
