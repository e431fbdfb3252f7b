"""Retakes the manual's pictures: `make pictures`. The model and the traffic are simulated."""

import asyncio
import os
import random
import sys
from contextlib import AsyncExitStack
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.async_api import expect

import wsserver
from tests.evaluation.streaming import streaming
from tests.support import ROOT, write
from tests.timing import DEADLINE
from tests.web.parts import button, chromium, field, link
from wsserver.access import tokens

MODELS = ["openai:gpt-5.5", "anthropic:claude-haiku-4-5"]
QUESTION = "My kettle arrived with a cracked lid. What can I do?"
REPLY = """---
description: Answer a customer's message
arguments:
  - {name: customer, description: Their first name}
  - {name: question, description: What they wrote}
config:
  model: gpt-5.5
tests:
  - description: A damaged order
    vars: {customer: Ada, question: QUESTION}
    assert: [{type: icontains, value: replace}]
---
<!-- role: system -->
You answer for a shop that sells kitchenware.
MANNER
{% include "_policy.md" %}
<!-- role: user -->
{{ customer }} wrote: {{ question }}
""".replace("QUESTION", f'"{QUESTION}"')
FORMAL, WARM = "Be formal, and use the customer's title.", "Be warm, and use the customer's name."
BRIEF = "Answer in two sentences at most."
ANSWERS = {
    BRIEF: "I'm sorry about the lid, Ada! Send us a photo, and we'll replace it today.",
    "": "Hello Ada, I'm so sorry that your kettle arrived damaged. We replace damaged goods free "
    "of charge within 30 days.\n\nCould you send us a photo of the lid, and your order number? "
    "We will then send a new kettle, and you need not return the old one.",
}


async def stock(client, scratch):
    """The starter library, and a reply that has had one release and has another waiting."""
    await client.push(ROOT / "prompts", message="The starter library")
    for manner, label, message in (
        (FORMAL, "production", "Add the support reply"),
        (WARM, "staging", "A warmer tone"),
    ):
        files = {
            "support/reply.md": REPLY.replace("MANNER", manner),
            "_policy.md": "Damaged goods are replaced free within 30 days.\n",
        }
        await client.push(write(scratch / label, files), label=label, message=message)
    await client.promote("support/reply@staging", "production", message="Replies read as cold")
    refund = "Explain how {{ customer }} gets a refund.\n"
    await client.publish("support/refund", refund, label="staging")


async def writing(page, url, _client):
    await page.goto(f"{url}#prompt=support/reply&view=write")
    await button(page, "A damaged order").first.click()
    instructions = field(page, "Message 1")
    text = await instructions.input_value()
    await instructions.fill(text.replace(WARM, f"{WARM}\n{BRIEF}"))
    await expect(page.locator("prompt-conversation")).to_contain_text(BRIEF)
    await expect(button(page, "Test")).to_be_enabled()
    return page


async def comparing(page, url, _client):
    await page.goto(f"{url}#prompt=support/reply&view=compare")
    await button(page, "Run both").click()
    await expect(page.locator("compare-view .column")).to_contain_text(["tokens"] * 2)
    return page


async def release(page, url, _client):
    await page.goto(f"{url}#page=release")
    await page.locator("difference-row summary", has_text="refund").click()
    await expect(page.locator("figure.diff")).to_have_count(2)
    return page


async def ramp(page, url, client):
    about = "---\ndescription: Greet a customer at the start of a chat\n---\n"
    await client.publish("greet", about + "Greet the customer.")
    await client.publish("greet", about + "Greet the customer warmly.", label="staging")
    limits = ["output_tokens<+25%", "score>-5%"]
    await client.promote("greet@staging", "production", ramp=[5, 25, 50], hold="2s", limits=limits)
    replica, chance, users = await client.replica(), random.Random(1), count()

    def call_model(times):
        for _ in range(times):
            prompt = replica.render("greet", key=next(users))
            gain = "warmly" in prompt.text
            metrics = {
                "output_tokens": chance.gauss(118 + 2 * gain, 20),
                "score": chance.gauss(0.8 + 0.04 * gain, 0.08),
            }
            client.report(prompt, ok=chance.random() > 0.03, metrics=metrics)

    # Enough for each step but the last, and nothing while the share is changing.
    for calls in (3000, 800):
        started = replica.revision
        call_model(calls)
        while replica.revision == started:
            await asyncio.sleep(0.1)
    await page.set_viewport_size({"width": 1280, "height": 900})
    await page.goto(f"{url}#prompt=greet&view=ship")
    call_model(1100)
    await expect(page.locator("canary-card")).to_contain_text("within its limit")
    return page.locator("canary-card")


SCENES = {"playground": writing, "compare": comparing, "release": release, "canary": ramp}


async def open_stage(stack):
    """A signed-in page, the server's address, and a client of its stocked store."""
    scratch = Path(stack.enter_context(TemporaryDirectory()))
    provider = await stack.enter_async_context(streaming())
    provider.answer = lambda body: next(text for cue, text in ANSWERS.items() if cue in str(body))
    os.environ.update(provider.environment)
    token = tokens.create(scratch / "tokens", "editor", "promote")
    registry = wsserver.Registry(store=scratch / "prompts.db")
    serving = wsserver.serve(registry, port=0, tokens=scratch / "tokens", models=MODELS)
    server = await stack.enter_async_context(serving)
    client = await stack.enter_async_context(wsserver.connect(server.url, token=token))
    await stock(client, scratch)
    browser = await stack.enter_async_context(chromium())
    page = await browser.new_page(viewport={"width": 1280, "height": 760}, locale="en-US")
    await page.goto(server.http_url)
    await field(page, "Token").fill(token)
    await button(page, "Sign in").click()
    await link(page, "Release").wait_for()
    return page, f"{server.http_url}/", client


async def main(folder):
    async with AsyncExitStack() as stack:
        page, url, client = await open_stage(stack)
        for name, scene in SCENES.items():
            subject = await asyncio.wait_for(scene(page, url, client), DEADLINE)
            await page.mouse.move(0, 0)
            await expect(page.locator("fetched-view[data-state=loading] .diff")).to_have_count(0)
            await subject.screenshot(path=folder / f"{name}.png")
            print(folder / f"{name}.png")


if __name__ == "__main__":
    asyncio.run(main(Path(sys.argv[1]) if sys.argv[1:] else ROOT / "docs/start"))
