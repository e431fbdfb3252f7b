"""Drives an ordinary Firefox through WebDriver BiDi, by roles, names and visible text.

Playwright needs its own build, or commands that the extended support release lacks.
"""

import asyncio
import json
import shutil
from contextlib import asynccontextmanager

from websockets.asyncio.client import connect

from tests.support import lacking, process, write
from tests.timing import seconds

CONTROL, DOWN, ENTER = "\ue009", "\ue015", "\ue007"
WAIT_SECONDS = seconds(30)
# Where to click an element, if it is enabled and nothing covers it.
POINT = """(element) => {
    element.scrollIntoView({block: "nearest"});
    const {left, top, width, height} = element.getBoundingClientRect();
    const [x, y] = [left + width / 2, top + height / 2].map(Math.round);
    const isReady = !element.disabled && element.contains(document.elementFromPoint(x, y));
    return JSON.stringify(isReady ? {x, y} : null);
}"""
TEXT = """() => JSON.stringify((document.querySelector(":modal") ?? document.body).innerText)"""


@asynccontextmanager
async def firefox(profile):
    path = shutil.which("firefox-esr") or shutil.which("firefox") or lacking("Firefox on the PATH")
    write(profile, {"user.js": 'user_pref("network.proxy.type", 0);'})
    flags = "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port", 0
    async with process(path, *flags, "about:blank", HOME=str(profile)) as running:
        said = ""
        while "BiDi listening on" not in said:
            line = await running.stderr.readline()
            assert line, said
            said += line.decode()
        async with connect(f"{said.split()[-1]}/session", proxy=None) as socket:
            tab = Tab(socket)
            await tab.begin()
            yield tab
            await tab.call("browser.close")
        await running.communicate()


class Tab:
    def __init__(self, socket):
        self.errors = []
        self._socket = socket
        self._context = None

    async def begin(self):
        await self.call("session.new", capabilities={"alwaysMatch": {"acceptInsecureCerts": True}})
        await self.call("session.subscribe", events=["log.entryAdded"])
        self._context = (await self.call("browsingContext.create", type="tab"))["context"]
        await self._here("browsingContext.setViewport", viewport={"width": 1280, "height": 720})

    async def call(self, method, **params):
        await self._socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (message := json.loads(await self._socket.recv()))["type"] == "event":
            if message["params"]["level"] == "error":
                self.errors.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    async def goto(self, url):
        await self._here("browsingContext.navigate", url=url, wait="complete")

    async def click(self, role, name):
        await self._click({"role": role, "name": name})

    async def fill(self, name, text):
        await self._click({"name": name}, among=("input", "textarea"))
        keys = [("keyDown", CONTROL), ("keyDown", "a"), ("keyUp", "a"), ("keyUp", CONTROL)]
        await self._act("key", [{"type": kind, "value": key} for kind, key in keys])
        await self.press(text)

    async def press(self, keys):
        strokes = [{"type": kind, "value": key} for key in keys for kind in ("keyDown", "keyUp")]
        await self._act("key", strokes)

    async def see(self, text):
        """Waits for the text: in the dialog if one is open, and otherwise in the page."""

        async def is_shown():
            return text in await self._text()

        await self._until(is_shown, text)

    async def see_no_dialog(self):
        async def is_closed():
            return await self._run("() => JSON.stringify(!document.querySelector(':modal'))")

        await self._until(is_closed, "no dialog")

    async def _click(self, wanted, among=None):
        async def point():
            locator = {"type": "accessibility", "value": wanted}
            for node in (await self._here("browsingContext.locateNodes", locator=locator))["nodes"]:
                if among is None or node["value"]["localName"] in among:
                    return await self._run(POINT, {"sharedId": node["sharedId"]})
            return None

        move = {"type": "pointerMove", **await self._until(point, wanted)}
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        await self._act("pointer", [move, *presses])

    async def _until(self, look, wanted):
        deadline = asyncio.get_running_loop().time() + WAIT_SECONDS
        while not (found := await look()):
            is_late = asyncio.get_running_loop().time() > deadline
            assert not is_late, f"Wanted {wanted}, in: {await self._text()}"
            await asyncio.sleep(0.05)
        return found

    async def _text(self):
        return " ".join((await self._run(TEXT)).split())

    async def _run(self, function, *arguments):
        outcome = await self.call(
            "script.callFunction",
            functionDeclaration=function,
            arguments=arguments,
            awaitPromise=False,
            target={"context": self._context},
        )
        assert outcome["type"] == "success", outcome
        return json.loads(outcome["result"]["value"])

    async def _act(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        await self._here("input.performActions", actions=[source])

    async def _here(self, method, **params):
        return await self.call(method, context=self._context, **params)
