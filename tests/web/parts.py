"""The parts of the page, as a user would name them."""

import shutil
from contextlib import asynccontextmanager

import pytest_asyncio
from playwright.async_api import async_playwright

from tests.support import ROOT, node, program

# For every async fixture of these tests, since they run on the event loop that the browser has.
async_fixture = pytest_asyncio.fixture(loop_scope="session")
AXE = ROOT / "tests/node/node_modules/axe-core/axe.min.js"
LOOKS = (("dark", 390), ("light", 1280), ("light", 390), ("dark", 1280))
# Every breach of WCAG 2.2 AA, and of axe's other rules those that it holds to be serious.
BREACHES = """async () => {
    // The page answers a change of size in the next frame.
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const rules = {"target-size": {enabled: true}};
    const settings = {preload: false, resultTypes: ["violations"], rules};
    const {violations} = await axe.run(settings);
    return violations
        .filter(({tags, impact}) => /wcag2\\d?a|serious|critical/.test([...tags, impact].join()))
        .flatMap(({id, nodes}) =>
            nodes.map(({html, failureSummary}) => [id, html.slice(0, 120), failureSummary]));
}"""
# Each part that scrolls sideways, with the first elements that stick out of it.
TOO_WIDE = """[...document.querySelectorAll(
    "html, prompt-page, .other-page, .pane, dialog, app-bar, rollout-bar")]
    .filter((each) => each.scrollWidth > each.clientWidth + 1)
    .map((part) => [part, ...[...part.querySelectorAll("*")].filter((each) =>
        each.getBoundingClientRect().right > part.getBoundingClientRect().right + 1).slice(0, 2)]
        .map((each) => `${each.localName}.${each.className}`).join(" "))"""


@asynccontextmanager
async def chromium():
    # The shell opens a page in a fraction of the time, since it builds no window round it.
    path = shutil.which("chromium-headless-shell") or program("chromium")
    async with async_playwright() as playwright:
        flags = ["--no-proxy-server", "--disable-gpu"]
        launched = await playwright.chromium.launch(executable_path=path, args=flags)
        yield launched
        await launched.close()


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


async def check(page):
    """Everyone can use what is shown, nothing scrolls sideways, and no text has become markup."""
    node()
    if not await page.evaluate("'axe' in window"):
        await page.evaluate(AXE.read_text())
    breaches = await page.evaluate(BREACHES)
    assert not breaches, "\n".join(map(str, breaches))
    assert await page.locator(".injected").count() == 0
    assert await page.evaluate(TOO_WIDE) == []


async def check_everywhere(page, looks=LOOKS[:2]):
    """By default in each theme and at each width once, as a part's colours are the same at both."""
    size = page.viewport_size
    for theme, width in looks:
        await page.emulate_media(color_scheme=theme)
        await page.set_viewport_size({**size, "width": width})
        await check(page)
    await page.set_viewport_size(size)


async def open_canary_fields(page):
    await dialog(page).get_by_text("Only for some users at first").press("Enter")
