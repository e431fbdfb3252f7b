"""Two authors, each with two tabs and a bad network, work on one prompt in a seeded order.

They type in the form and in the source by turns.
"""

import re
from dataclasses import dataclass
from dataclasses import field as member
from random import Random

import pytest
from playwright.async_api import expect

from tests.proxy import Proxy
from tests.web.parts import another_tab, button, dialog, field

pytestmark = pytest.mark.slow
STEPS = 40
LABELS = ("production", "staging")
MARKERS = ("<<<<<<< mine", "======= mine above, theirs below", ">>>>>>> theirs")
SLIPS = ["\n{% raw %}", "\n{{ it's", "\n<!-- role: system -->\n\n", "\n---\n{% if"]
INSERT = """(field, [line, place]) => {
    const lines = field.value.split("\\n");
    lines.splice(Math.floor(place * (lines.length + 1)), 0, line);
    field.value = lines.join("\\n");
    field.dispatchEvent(new Event("input", { bubbles: true }));
}"""
HAS_LINES = """(lines) => {
    const boxes = [...document.querySelectorAll("write-view textarea")];
    const visible = boxes.filter((box) => box.checkVisibility());
    const shown = visible.flatMap((box) => box.value.split("\\n"));
    return lines.every((line) => shown.includes(line));
}"""
SETTLED = "dialog:is([data-state=shown], [data-state=moved], [data-state=refused])"


@dataclass
class Author:
    proxy: Proxy
    tabs: list
    # The lines that they have typed, and neither published nor chosen to drop.
    lines: set = member(default_factory=set)


class Run:
    def __init__(self, seed, client, authors):
        self.random, self.client, self.authors = Random(seed), client, authors
        self.step = 0
        # By message: the move and the changed lines that were on screen, for each write made.
        self.confirmed = {}
        self.rolled_back = set()

    async def type(self, author, tab):
        await self.insert(author, await self.choose_box(tab))

    async def choose_box(self, tab):
        await self.show(tab, "Write")
        editor = self.random.choice(["Source", "Form", "Form"])
        await button(tab, editor).click()
        if editor == "Source":
            return field(tab, "Source")
        await expect(field(tab, "Message 1")).to_be_visible()
        boxes = tab.get_by_role("textbox", name=re.compile(r"^Message \d+$"))
        choice, count = self.random.random(), await boxes.count()
        if choice < 0.25:
            await button(tab, "Add a message").click()
            return field(tab, f"Message {count + 1}")
        return boxes.nth(int(self.random.random() * count))

    async def insert(self, author, box):
        line = f"line {self.step}"
        await box.evaluate(INSERT, [line, self.random.random()])
        author.lines.add(line)

    async def slip(self, author, tab):
        """A half-typed tag, which is taken back after a reload."""
        await self.show(tab, "Write")
        await button(tab, "Form").click()
        box = field(tab, "Message 1")
        before = await box.input_value()
        typed = before + self.random.choice(SLIPS)
        await box.fill(typed)
        await tab.reload()
        await expect(box).to_have_value(typed)
        await box.fill(before)

    async def discard(self, author, tab):
        await self.show(tab, "Write")
        if author.lines:
            await button(tab, "Discard").click()
            if self.random.random() < 0.7:
                await button(tab, "Undo").click()
            else:
                author.lines.clear()

    async def drop(self, author, tab):
        box = await self.choose_box(tab)
        author.proxy.is_down = True
        author.proxy.cut()
        await self.insert(author, box)
        author.proxy.is_down = False

    async def publish(self, author, tab):
        await self.type(author, tab)
        await button(tab, "Publish…").click()
        await field(tab, "Label").fill(self.random.choice(LABELS))
        await self.settle(tab)
        if await button(tab, "Review their change").count():
            await button(tab, "Review their change").click()
            await button(tab, "Merge their change into my draft").click()
            await button(tab, "Source").click()
            merged = (await field(tab, "Source").input_value()).split("\n")
            await field(tab, "Source").fill("\n".join(x for x in merged if x not in MARKERS))
            await button(tab, "Publish…").click()
        if await self.decide(author, tab, "Publish"):
            author.lines.clear()
            for each in author.tabs:
                await expect(button(each, "Discard")).to_be_hidden()

    async def roll_back(self, author, tab):
        await self.show(tab, "Ship")
        await button(tab, f"Roll back {self.random.choice(LABELS)}").click()
        await self.decide(author, tab, "Roll back")

    async def decide(self, author, tab, verb):
        """Whether the page says that the write was made."""
        await self.settle(tab)
        fate = self.random.choice(["send", "send", "cancel", "lose reply", "lose request", "race"])
        message = f"step {self.step}"
        await field(tab, "Message").fill(message)
        if fate != "cancel" and await field(tab, "Go further back").count():
            await field(tab, "Go further back").check()
        if fate == "cancel" or await button(tab, verb).is_disabled():
            await button(tab, "Cancel").click()
            return False
        shown = (
            await dialog(tab).locator(".move").text_content(),
            await dialog(tab).locator("del, ins").all_text_contents(),
        )
        if fate == "race":
            label, before = re.match(r"(\w+)v(\d+)", shown[0]).groups()
            text = (await self.client.source(f"p@{before}"))["text"]
            await self.client.publish("p", f"rival {self.step}\n{text}", label=label)
            # Where the button was, whatever the page has made of the other write by now.
            await button(tab, verb).dispatch_event("click")
            await expect(dialog(tab)).to_contain_text(re.compile("new plan|Nothing was changed"))
            await tab.keyboard.press("Escape")
            return False
        if fate == "lose reply":
            # Not at a status, which a tab may ask for just before the click.
            author.proxy.cuts_at = lambda data: b'"changes"' in data
        elif fate == "lose request":
            author.proxy.stall()
        await button(tab, verb).click()
        if fate == "lose request":
            author.proxy.cut()
        await expect(dialog(tab)).to_have_count(0)
        self.confirmed[message] = shown
        return True

    async def show(self, tab, view):
        await tab.get_by_role("link", name=view, exact=True).click()
        await expect(tab.locator(f"{view.lower()}-view")).to_be_visible()

    async def settle(self, tab):
        await expect(tab.locator(SETTLED)).to_be_visible()
        await expect(tab.locator("dialog fetched-view")).to_have_attribute(
            "data-state", re.compile("current|failed")
        )

    async def check_drafts(self):
        for author in self.authors:
            for tab in author.tabs:
                if author.lines and await tab.locator("write-view").count():
                    await tab.wait_for_function(HAS_LINES, arg=[*author.lines], polling=10)

    async def check_writes(self):
        made = {}
        for change in reversed((await self.client.history("p", limit=500))["changes"]):
            if "message" not in change:
                continue
            before, after = (f"p@{change[end]}" for end in ("from", "to"))
            [file] = (await self.client.diff(before, after))["files"]
            lines = [line for line in file["diff"].split("\n") if line.startswith(("+", "-"))]
            move = f"{change['label']}v{change['from']} → v{change['to']}"
            assert change["message"] not in made
            made[change["message"]] = move + "new" * change["created"], lines
            old, new = [(await self.client.get(each)).text.split("\n") for each in (before, after)]
            if change["action"] == "rollback":
                self.rolled_back |= set(old) - set(new)
            assert set(old) - set(new) <= self.rolled_back
        assert made == self.confirmed
        assert made


@pytest.mark.timeout(400)
@pytest.mark.parametrize("seed", [1, 2])
async def test_no_line_is_lost_and_every_write_was_shown(visit, client, behind_proxy, seed):
    await client.publish("p", "<!-- role: system -->\nA\nB\nC\n\n<!-- role: user -->\nD\nE\nF\n")
    await client.promote("p", "staging")
    authors = []
    for _ in range(2):
        proxy = await behind_proxy(client.server)
        page = await visit(proxy, "prompt=p&view=write", may_lose_server=True)
        authors.append(Author(proxy, [page, await another_tab(page)]))
        for tab in authors[-1].tabs:
            await expect(field(tab, "Source")).to_be_visible()
    run = Run(seed, client, authors)
    actions = {run.type: 4, run.publish: 5, run.roll_back: 2, run.drop: 2}
    actions |= {run.discard: 1, run.slip: 1}
    for run.step in range(STEPS):
        [action] = run.random.choices([*actions], [*actions.values()])
        author = run.random.choice(authors)
        await action(author, run.random.choice(author.tabs))
        await run.check_drafts()
    await run.check_writes()
