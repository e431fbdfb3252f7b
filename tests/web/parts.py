"""The parts of the page, as a user would name them."""

import pytest_asyncio

# For every async fixture of these tests, since they run on the event loop that the browser has.
async_fixture = pytest_asyncio.fixture(loop_scope="session")


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def field(page, name):
    return page.get_by_label(name, exact=True)


def messages(page):
    return page.locator("prompt-conversation article pre")


def rows(page):
    return page.get_by_role("listbox").get_by_role("option")


async def clipboard(page):
    return await page.evaluate("navigator.clipboard.readText()")


def dialog(page):
    return page.get_by_role("dialog")


def link(page, name):
    return page.get_by_role("link", name=name, exact=True)


def table_rows(page, name):
    return page.get_by_role("table", name=name).locator("tbody tr")


def progress(page):
    return page.get_by_role("region", name="Progress of the last write")


async def confirm(page, verb):
    await button(page, verb).click()
    await dialog(page).wait_for(state="detached")


async def publish(page, message="", label=None):
    await button(page, "Publish…").click()
    if label:
        await field(page, "Label").fill(label)
    await field(page, "Message").fill(message)
    await confirm(page, "Publish")


async def sign_in(page, token):
    await field(page, "Token").fill(token)
    await page.keyboard.press("Enter")


async def another_tab(page):
    """In the same browser, at the same address."""
    tab = await page.context.new_page()
    await tab.goto(page.url)
    return tab
