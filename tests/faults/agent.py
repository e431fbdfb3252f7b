"""A program that holds replicas, and reports what they say of themselves through the public API.

It takes commands and gives reports as lines of JSON.
"""

import asyncio
import json
import os
import queue
import random
import signal
import sys
import threading
import time
import traceback
from itertools import count
from pathlib import Path

import wsserver

SAMPLE_SECONDS = 0.025
REPORT_SECONDS = 0.5
START_SECONDS = 5
KEYS = range(8)


def report(event, **fields):
    # One short write, which a pipe does not mix with those of forked children.
    os.write(1, json.dumps({"event": event, **fields}).encode() + b"\n")


class Life:
    """One replica in one process."""

    def __init__(self, name, replica):
        self.name, self.replica = name, replica
        self._answers = self._span = None
        self._reported_at = 0

    def sample(self):
        now, answers = time.time(), self._ask()
        if answers != self._answers:
            is_live, _, revision, listed = answers
            reason = self.replica.stale_reason
            prompts = {each.name: self._describe(each) for each in listed}
            # Another thread updates the replica, so only answers that are given twice count.
            if self._ask() != answers or bool(reason) != answers[1]:
                return
            self.flush()
            self._answers, self._reported_at = answers, 0
            self._span = {"since": now, "revision": revision, "prompts": prompts}
            self._span |= {"is_live": is_live, "stale_reason": reason and reason[:300]}
        self._span["until"] = now
        if now > self._reported_at + REPORT_SECONDS:
            self.flush()

    def flush(self):
        if self._span:
            report("span", life=self.name, **self._span)
            self._reported_at = time.time()

    def _ask(self):
        replica = self.replica
        return replica.is_live, bool(replica.stale_reason), replica.revision, replica.list()

    def _describe(self, prompt):
        try:
            text = self.replica.render(prompt.name).text
        except Exception as error:
            return f"cannot be rendered: {error!r:.200}"
        if text.partition("\n")[0] != prompt.description:
            return f"is described as {prompt.description!r:.50} and renders {text!r:.50}"
        keyed = {key: self.replica.render(prompt.name, key=key).version for key in KEYS}
        others = [f" {key}>{each}" for key, each in keyed.items() if each != prompt.version]
        return f"{prompt.version}:{prompt.digest[:12]}{''.join(others)}"


class Holder(threading.Thread):
    """Keeps one replica, and starts it again when asked or when it fails to start."""

    def __init__(self, name, urls, folder):
        super().__init__(name=name, daemon=True)
        self.life = None
        self.restarts = queue.SimpleQueue()
        self._urls = urls
        self._path = Path(folder, name) if "cached" in name else None
        self._cache = "none"
        self._numbers = count()

    def run(self):
        while True:
            try:
                damage = self._hold() if "blocking" in self.name else asyncio.run(self._follow())
            except Exception as error:
                report(
                    "failed start",
                    replica=self.name,
                    at=time.time(),
                    cache=self._cache,
                    is_unavailable=isinstance(error, wsserver.Unavailable),
                    error=f"{error!r:.300}",
                )
                if self._path and not isinstance(error, wsserver.Unavailable):
                    self._path.unlink(missing_ok=True)
                    self._cache = "none"
                time.sleep(0.2)
                continue
            if damage is not None and self._path.exists():
                self._path.write_bytes(damaged(self._path.read_bytes(), random.Random(damage)))
                self._cache = "damaged"

    def _hold(self):
        with wsserver.connect_blocking(self._urls, timeout=START_SECONDS) as client:
            return self._live(client.replica(cache=self._path))

    async def _follow(self):
        async with wsserver.connect(self._urls, timeout=START_SECONDS) as client:
            return await asyncio.to_thread(self._live, await client.replica(cache=self._path))

    def _live(self, replica):
        name = f"{self.name} life {next(self._numbers)} (cache: {self._cache})"
        report("began", replica=self.name, life=name)
        self.life = Life(name, replica)
        damage = self.restarts.get()
        self.life = None
        report("ended", replica=self.name)
        # A replica that started from a server has saved its cache.
        if self._path and replica.list():
            self._cache = "intact" if self._cache != "damaged" or replica.is_live else "damaged"
        return damage


def damaged(data, chance):
    match chance.choice(["zeros", "zeroed end", "cut short", "changed byte"]):
        case "zeros":
            return bytes(len(data))
        case "zeroed end":
            return data[: chance.randrange(len(data) + 1)].ljust(len(data), b"\0")
        case "cut short":
            return data[: chance.randrange(len(data) + 1)]
    # Not the first line: a file that starts otherwise is rightly taken for someone else's.
    first_line, newline, rest = data.partition(b"\n")
    changed = bytearray(rest)
    if changed:
        changed[chance.randrange(min(len(changed), chance.choice([1000, len(changed)])))] ^= 1
    return first_line + newline + changed


def fork(life, name, seconds):
    parent = os.getpid()
    if os.fork():
        return
    try:
        child, end = Life(name, life.replica), time.time() + seconds
        while time.time() < end and os.getppid() == parent:
            child.sample()
            time.sleep(SAMPLE_SECONDS)
        child.flush()
    except BaseException:
        report("crash", what=f"{name}: {traceback.format_exc()[-1000:]}")
    finally:
        os._exit(0)


def read_commands(commands):
    for line in sys.stdin:
        commands.put(json.loads(line))
    commands.put(None)


def main():
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    folder, urls = sys.argv[1], json.loads(sys.argv[2])
    holders = {name: Holder(name, urls[name], folder) for name in urls}
    commands = queue.SimpleQueue()
    for thread in [*holders.values(), threading.Thread(target=read_commands, args=[commands])]:
        thread.start()
    lives = set()
    while True:
        before, lives = lives, {life for each in holders.values() if (life := each.life)}
        for life in before - lives:
            life.flush()
        for life in lives:
            life.sample()
        try:
            command = commands.get(timeout=SAMPLE_SECONDS)
        except queue.Empty:
            continue
        if command is None:
            return
        holder = holders[command["replica"]]
        life = holder.life
        if life and command["do"] == "fork":
            fork(life, f"{life.name} fork {command['id']}", command["seconds"])
        elif life:
            holder.restarts.put(command["damage"])
        report("done", id=command["id"], life=life and life.name)


if __name__ == "__main__":
    try:
        main()
    except BaseException:
        traceback.print_exc()
    # The holders' threads never end.
    os._exit(0)
