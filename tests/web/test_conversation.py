"""What a conversation says besides its text, and the markers that cause it."""

import pytest
from playwright.async_api import expect

from tests.web.parts import button, field, link, messages

pytestmark = pytest.mark.slow
GREET = """---
arguments: [{name: customer, type: object}]
---
Hi {{ customer.nmae }}!
"""
MARKED = """---
arguments: [{name: photo, type: image, required: false}]
---
<!-- role: system, cache -->
Rules
<!-- role: developer -->
Notes
<!-- role: user -->
<!-- attach: {{ photo }} -->
Question
"""


def warnings(page):
    return page.locator("prompt-conversation .messages .notice:visible")


async def test_a_missing_key_is_named_in_every_view(visit, client):
    await client.publish("greet", GREET)
    page = await visit(client.server, "prompt=greet")
    await button(page, "Add a field to customer").click()
    await page.keyboard.type("name")
    warning = "Missing from the data, so printed as nothing: customer.nmae"
    for view, conversations in (("Write", 1), ("Compare", 2), ("Try", 1)):
        await link(page, view).click()
        await expect(warnings(page)).to_have_text([warning] * conversations)
    # The same text, so only the warning differs.
    await field(page, "Name of customer field 1").fill("nmae")
    await expect(warnings(page)).to_have_count(0)


async def test_a_compared_version_names_the_argument_that_it_ignores(visit, client):
    await client.publish("p", "Hi")
    await client.publish("p", "Hi {{ name }}", allow_breaking=True)
    page = await visit(client.server, "prompt=p&view=ship")
    await button(page, "Try them side by side").click()
    await field(page, "name").fill("you")
    await expect(messages(page)).to_have_text(["Hi", "Hi you"])
    await expect(warnings(page)).to_have_text(
        ["Ignored, since this version has no such argument: name"]
    )


async def test_roles_breakpoints_and_their_markers(visit, client):
    await client.publish("marked", MARKED)
    page = await visit(client.server, "prompt=marked&view=write")
    articles = page.locator("prompt-conversation article")
    await expect(articles).to_have_text(
        ["systemRulesCache breakpoint", "developerNotes", "userQuestion"]
    )
    await expect(page.locator(".syntax-variable")).to_have_text("{{ photo }}")
    await expect(page.locator(".syntax-marker").first).to_have_text("<!-- role: system, cache -->")
    await field(page, "Source").fill(MARKED.replace(", cache", ""))
    await expect(articles.first).to_have_text("systemRules")
