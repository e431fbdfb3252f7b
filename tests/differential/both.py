"""Renders cases in JavaScript and in Python, and tells where the two differ."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from functools import cached_property

import orjson

from wsserver import Limits, WsserverError
from wsserver.limits import Budget
from wsserver.prompt.compiler import CompiledPrompt
from wsserver.prompt.features import needed_by
from wsserver.prompt.messages import to_block

# The reasons that we word ourselves. Python's and Jinja's own need only the same file and line.
OUR_REASON = re.compile(
    r"'(for|join|length|format|\*\*)' takes|these kinds|an indent is|the macro '|unknown \w+ '"
    r"|this takes|to set |is not a macro|has no method|no such block|no template fills"
    r"|a marker cannot|is not a picture|no longer a list|cannot be sliced|a format's width"
)
PLACE = re.compile(r"Invalid arguments for the template at \S+: ")


@dataclass
class Case:
    prompt: CompiledPrompt
    # As JSON, where render.js says how to write a Date and the like.
    arguments: dict
    limits: dict = field(default_factory=dict)


@dataclass
class Compared:
    case: Case
    # The arguments as JavaScript's client would send them to the server.
    sent: str
    javascript: dict

    @property
    def is_refused(self):
        return "needsServer" in self.javascript

    @property
    def is_rendered(self):
        return "messages" in self.javascript

    @cached_property
    def python(self):
        budget = Budget(Limits(**self.case.limits))
        try:
            result = self.case.prompt.render(orjson.loads(self.sent), budget)
        except WsserverError as error:
            return {"error": type(error).__name__, "message": error.message}
        is_described = self.case.prompt.program.tree["description"]
        return {
            **({"description": result.description} if is_described else {}),
            "messages": [*map(as_in_javascript, result.messages)],
            "config": result.config,
            "settings": result.settings,
            "ignored": [*result.ignored],
            "missing": [*result.missing],
            "stepsLeft": budget.steps,
            "bytesLeft": budget.bytes,
        }

    @property
    def differs(self):
        if self.is_refused or self.javascript == self.python:
            return False
        ours, theirs = self.python.get("message", ""), self.javascript.get("message", "")
        place = PLACE.match(ours)
        return not (place and theirs.startswith(place[0]) and not OUR_REASON.search(ours))

    def __str__(self):
        body = self.case.prompt.source.text().split("---\n")[-1]
        words = re.findall(r"\w+", body)
        lines = {
            "template": body,
            "dialect": self.case.prompt.program.tree["dialect"],
            "sent": {name: each for name, each in json.loads(self.sent).items() if name in words},
            "limits": self.case.limits,
            "Python": self.python,
            "JavaScript": self.javascript,
        }
        return "\n".join(f"{name}: {value!r:.600}" for name, value in lines.items())


def as_in_javascript(message):
    content = message.content if isinstance(message.content, str) else to_block(message.content)
    extras = {"original": message.original, "cache": message.cache}
    return {"role": message.role, "content": content} | {k: v for k, v in extras.items() if v}


class Both:
    def __init__(self, command):
        self._command = command

    @cached_property
    def features(self):
        return frozenset(self._run({"pieces": {}, "cases": []})["features"])

    def can_run(self, prompt):
        return needed_by(prompt.program) <= self.features

    def agreeing(self, cases):
        """All go through one Node process. Fails unless each is the same in both, or refused."""
        pieces = (piece for case in cases for piece in case.prompt.program.reached())
        job = {
            "pieces": {piece.digest: piece.data.decode() for piece in pieces},
            "cases": [
                {
                    "digest": case.prompt.program.digest,
                    "args": json.dumps(case.arguments),
                    "limits": case.limits,
                }
                for case in cases
            ],
        }
        outcomes = zip(cases, self._run(job)["outcomes"], strict=True)
        compared = [Compared(case, each["sent"], each["outcome"]) for case, each in outcomes]
        different = [each for each in compared if each.differs]
        different.sort(key=lambda each: len(each.case.prompt.source.data))
        assert not different, f"{len(different)} differ:\n" + "\n\n".join(map(str, different[:6]))
        return compared

    def _run(self, job):
        done = subprocess.run(self._command, input=orjson.dumps(job), capture_output=True)
        assert done.returncode == 0, done.stderr.decode()[-3000:]
        return json.loads(done.stdout)
