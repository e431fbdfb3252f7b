"""The costliest messages that we know for each method, within the default limits.

The benchmark times a well-behaved client beside each, and a test checks that each is answered.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace

from tests.support import encode, get, modern, request
from wsserver import Limits
from wsserver.evaluation.verdicts import Tested
from wsserver.prompt.features import KNOWN

LIMITS = Limits()
BATCH = LIMITS.max_batch_calls
VALUES = LIMITS.max_message_values - 100
LARGE = LIMITS.max_message_bytes - 1000
LIST = "---\narguments: [{name: items, type: list}, {name: text, required: false}]\n---\n"
# 48,000 parts.
HUGE_PARTIAL = "{{ a }}x" * 24_000
ECHO_CASE = "- {provider: echo, vars: {a: b%d}, assert: [{type: icontains, value: b}]}\n"
MANY_CASES = "---\ntests:\n" + "".join(ECHO_CASE % n for n in range(1000)) + "---\n{{ a }}"
MANY_CHECKS = "- {vars: {a: b}, assert: [" + "{type: regex, value: b+}," * 16 + "]}\n"
MODEL = "openai:gpt-5-mini"
STORED_OUTCOMES = Tested("count", "0", MODEL)
# Their labels, or their proposal, can go no further.
UNREPEATABLE = {"wsserver/unlabel", "wsserver/rollback", "wsserver/approve"}
CHOICES = [*range(100_000)]
REPEATED_LINES = [f"line {number % 100}\n" for number in range(1900)]


def library(count):
    """The files that the cases use, with `count` prompts besides."""
    edited = [line if number % 2 else "edit\n" for number, line in enumerate(REPEATED_LINES)]
    return {
        "count.md": LIST + "{{ items | length }}{{ text }}",
        "repeat.md": LIST + "{% for item in items %}{{ text }}{% endfor %}",
        "search.md": LIST + "{% for a in items %}{% for b in items %}{% if a in text %}x{% endif %}"
        "{% endfor %}{% endfor %}.",
        "jinja.j2": "{% macro m(k) %}{{ items | map('string') | sort | join(text) | title }}"
        "{{ m(k - 1) ~ m(k - 1) if k }}{% endmacro %}{{ m(40) }}",
        "indent.md": LIST + "{{ items | tojson(indent=20) }}{{ text | indent }}",
        "chat.md": "---\narguments: [{name: items, type: messages}]\n---\n<!-- messages: items -->",
        "turns.md": LIST + "{% for item in items %}\n<!-- role: system -->\n{{ text }}{% endfor %}",
        "choices.md": f"---\narguments: [{{name: a, choices: {CHOICES}}}]\n---\n{{{{ a }}}}",
        "picture.md": "<!-- attach: _picture.png -->",
        "_picture.png": b"\0" * LIMITS.max_attachment_bytes,
        "_huge.md": HUGE_PARTIAL,
        **{f"huge{number}.md": f'{number}{{% include "_huge.md" %}}' for number in range(30)},
        "cases.md": MANY_CASES,
        "before.md": "".join(REPEATED_LINES),
        "after.md": "".join(edited),
        "lines.md": "a\n" * (LIMITS.max_file_bytes // 2),
        "other-lines.md": "b\n" * (LIMITS.max_file_bytes // 2),
        "_voice.md": "Be brief.",
        **{
            f"many/p{number}.md": f"---\ndescription: Prompt {number}\n---\n{{{{ a }}}} {number}"
            '{% include "_voice.md" %}'
            for number in range(count)
        },
    }


@dataclass(frozen=True)
class Case:
    method: str
    what: str
    # Takes how many times it has been sent before, so that a write can always change something.
    message: Callable[[int], object]
    # A part of the reply, to show that the message got as far as it was meant to.
    expected: bytes = b'"result"'
    # Whether it is for a server with tokens, a model, running ramps and open proposals.
    needs_team: bool = False


def in_team(case):
    return replace(case, needs_team=True)


def batch(method, params_of, size=BATCH):
    return [request(method, params_of(number), number) for number in range(size)]


def same(method, what, params, expected=b'"result"', size=None):
    def message(turn):
        return batch(method, lambda _: params(), size) if size else request(method, params())

    return Case(method, what, message, expected)


def getting(what, name, arguments, expected=b'"result"'):
    return Case("prompts/get", what, lambda turn: get(name, **arguments()), expected)


def digest(content):
    return hashlib.sha256(str(content).encode()).hexdigest()


def tool_turn(number, calls):
    return {
        "toolCalls": [{"id": f"{number}-{n}", "name": "f", "args": {}} for n in range(calls)],
        "results": ["x" * 150] * calls,
    }


def measured_outcome(number):
    names = "input_tokens", "output_tokens", *(f"m{n}" for n in range(VALUES // 4000 - 5))
    metrics = {name: [1, number] for name in names}
    return [f"many/p{number // 2}", 1 + number % 2, None, f"k{number}", True, 1, metrics, MODEL]


def nested_lists():
    return b"[%b]" % b",".join([b"[" * 100 + b"]" * 100] * (VALUES // 101))


def padded(method, params=None, wrap=lambda message: message, expected=b'"result"'):
    """For a method that does next to nothing: the message that is costliest to decode."""

    def message(turn):
        plain = encode(wrap(request(method, {**(params or {}), "padding": "HERE"})))
        return plain.replace(b'"HERE"', nested_lists())

    return Case(method, "the most lists", message, expected)


def writing(method, what, params_of):
    return Case(method, what, lambda turn: request(method, params_of(turn)))


def writing_500(method, params_of):
    def message(turn):
        return batch(method, lambda number: params_of(f"many/p{number}", turn))

    return Case(method, "a batch of 500", message)


COMPLETION = {"ref": {"type": "ref/prompt", "name": "choices"}, "argument": {"name": "a"}}
CASES = [
    Case(
        "prompts/get",
        "4 MiB of nested lists",
        lambda turn: b"[%b]" % b",".join([b"[" * 100 + b"]" * 100] * (LARGE // 201)),
        b"--max-message-values",
    ),
    getting("the most lists", "count", lambda: {"items": nested_lists().decode()}),
    getting(
        "the most keys", "count", lambda: {"items": [], **{f"k{n}": 0 for n in range(VALUES // 2)}}
    ),
    getting("4 MiB of escapes", "count", lambda: {"items": [], "text": ',\\"' * (LARGE // 5)}),
    getting("16 MiB of output", "repeat", lambda: {"items": [0] * 15, "text": '\n"' * 2**18}),
    getting(
        "16 MiB of wide output", "repeat", lambda: {"items": [0] * 15, "text": "x" * 2**20 + "😀"}
    ),
    getting(
        "16 MiB of control characters",
        "repeat",
        lambda: {"items": [0] * 32, "text": "\1" * 2**19},
        b"--max-render-bytes",
    ),
    getting("100,000 messages", "turns", lambda: {"items": [0] * 99_000, "text": "x" * 160}),
    getting(
        "near matches in a loop",
        "search",
        lambda: {"items": ["a" * 49 + "b" + "a" * 49] * 300, "text": "a" * 29_000},
        b"--max-loop-steps",
    ),
    getting(
        "macros and Jinja's filters",
        "jinja",
        lambda: {"items": [*range(3000)], "text": "a b"},
        b"--max-loop-steps",
    ),
    getting(
        "filters",
        "indent",
        lambda: {"items": [[0]] * 40_000, "text": "\n" * 1_500_000},
        b"--max-loop-steps",
    ),
    getting(
        "the longest conversation",
        "chat",
        lambda: {"items": [{"role": "tool", "content": None}] * (VALUES // 5)},
    ),
    same("prompts/get", "500 attachments", lambda: {"name": "picture"}, size=BATCH),
    Case(
        "prompts/get",
        "30 prompts with a huge partial",
        lambda turn: [get(f"huge{number}", number, a="x") for number in range(30)],
    ),
    Case(
        "prompts/get",
        "500 prompts not yet compiled",
        lambda turn: [get(f"many/p{turn * BATCH + n}@1", n, a="x") for n in range(BATCH)],
        b'"id"',
    ),
    same("prompts/list", "a batch of 500", dict, size=BATCH),
    same("completion/complete", "100,000 choices, 20 times", lambda: COMPLETION, size=20),
    padded("tools/list"),
    same(
        "tools/call",
        "500 searches",
        lambda: {"name": "list_prompts", "arguments": {"query": "p r o m t 1 2 3 4 5 6 7 8 9 0 x"}},
        size=BATCH,
    ),
    padded("initialize"),
    padded("ping"),
    padded("server/discover", wrap=modern),
    padded("subscriptions/listen", {"notifications": {}}, modern, b"acknowledged"),
    padded("notifications/initialized"),
    padded("notifications/cancelled"),
    same("wsserver/authenticate", "a token of 4 MiB", lambda: {"token": "x" * LARGE}),
    same("wsserver/status", "a batch of 500", dict, size=BATCH),
    same("wsserver/heartbeat", "a batch of 500", dict, size=BATCH),
    same("wsserver/watch", "everything", dict, b'"stamp"'),
    same(
        "wsserver/watch",
        "the most names",
        lambda: {"have": {f"gone/{number}": "" for number in range(VALUES // 2)}},
        b'"stamp"',
    ),
    same("wsserver/watch", "every tree", lambda: {"features": ["tree", *KNOWN]}, b'"stamp"'),
    same("wsserver/pull", "500 first pages", dict, size=BATCH),
    same("wsserver/pull", "500 far pages", lambda: {"cursor": ":999999"}, b"4009", BATCH),
    same("wsserver/history", "500 full pages", lambda: {"limit": 500}, size=BATCH),
    same(
        "wsserver/diff", "64 of repeated lines", lambda: {"from": "before", "to": "after"}, size=64
    ),
    same(
        "wsserver/diff", "a million lines", lambda: {"from": "lines", "to": "other-lines"}, size=8
    ),
    padded("wsserver/ancestor", {"name": "lines", "a": 1, "b": 1}),
    padded("wsserver/archived"),
    same("wsserver/partial", "48,000 parts", lambda: {"path": "_huge.md"}),
    same(
        "wsserver/partial", "one that all use", lambda: {"path": "_voice.md", "fillFrom": "first"}
    ),
    same("wsserver/acknowledge", "an error of 4 MiB", lambda: {"id": "a", "error": "x" * LARGE}),
    same(
        "wsserver/report",
        "the most versions",
        lambda: {"renders": [[f"many/p{n}", digest(n), 1] for n in range(1000)]},
    ),
    padded("wsserver/clients"),
    padded("wsserver/rollout", {"revision": 1}),
    same("wsserver/stats", "a full page", dict),
    same("wsserver/revisions", "a full page", lambda: {"limit": 100, "label": "production"}),
    same("wsserver/compare", "all", lambda: {"from": "production", "to": "latest"}),
    same("wsserver/source", "500 of 1 MiB", lambda: {"name": "lines"}, size=BATCH),
    same(
        "wsserver/changed",
        "the most files",
        lambda: {"files": [["lines", 1, "lines.md", digest(number)] for number in range(1000)]},
    ),
    same(
        "wsserver/missing",
        "the most digests",
        lambda: {"digests": [digest(number) for number in range(LARGE // 67)]},
    ),
    same(
        "wsserver/preview",
        "1 MiB of tags",
        lambda: {"name": "p", "text": "{{a}}" * (LIMITS.max_file_bytes // 5)},
        b"50,000 parts",
    ),
    same(
        "wsserver/preview",
        "1 MiB of YAML",
        lambda: {"name": "p", "text": "---\nconfig: {a: [%s]}\n---\nx" % ("0," * 500_000)},
    ),
    same(
        "wsserver/edit",
        "the most YAML, and 1 MiB of markers",
        lambda: {
            "text": "---\na: [%s]\n---\n" % ("0," * 49_000) + "<!--role:user-->\n" * 50_000,
            "edits": [
                {"op": "move", "path": path, "to": 9} for path in (["head", "a", 0], ["blocks", 0])
            ],
        },
    ),
    in_team(
        same(
            "wsserver/run",
            "100 turns of the most tool calls",
            lambda: {
                "name": "count",
                "arguments": {"items": []},
                "turns": [tool_turn(number, VALUES // 1000) for number in range(100)],
            },
        )
    ),
    same(
        "wsserver/test",
        "2,000 runs of echo cases",
        lambda: {"name": "p", "text": MANY_CASES, "repeat": 2},
    ),
    same(
        "wsserver/comparison",
        "2,000 echo cases, with their outcomes",
        lambda: {"name": "cases", "against": "cases", "outcomes": True},
        b'"attempt"',
    ),
    same(
        "wsserver/cases",
        "a draft with 16,000 assertions",
        lambda: {"name": "p", "text": f"---\ntests:\n{MANY_CHECKS * 1000}---\n{{{{ a }}}}"},
        b'"assertions"',
    ),
    same("wsserver/suites", "a full page", dict),
    same(
        "wsserver/outcomes",
        "the most that are stored",
        STORED_OUTCOMES._asdict,
        b"storedAt",
    ),
    in_team(
        same(
            "wsserver/report",
            "the most metrics, for 500 ramps",
            lambda: {"outcomes": [*map(measured_outcome, range(1000))]},
        )
    ),
    same(
        "wsserver/report",
        "the most outcomes",
        lambda: {"outcomes": [["many/p0", 1, None, "é" * 1000, False, 1]] * 1000},
    ),
    writing(
        "wsserver/upload",
        "the most parts",
        lambda turn: {
            "parts": [{"digest": digest(n), "start": 0, "text": "x"} for n in range(VALUES // 7)]
        },
    ),
    writing(
        "wsserver/push",
        "30 prompts with a huge partial",
        lambda turn: {
            "files": {
                "_new.md": f"{turn}{HUGE_PARTIAL}",
                **{f"new{n}.md": f'{n}{{% include "_new.md" %}}' for n in range(30)},
            },
            "dryRun": True,
        },
    ),
    writing(
        "wsserver/push",
        "4 MiB of tags",
        lambda turn: {
            "files": {f"new{n}.md": f"{turn} {n}{HUGE_PARTIAL}" for n in range(21)},
            "label": "pushed",
        },
    ),
    writing(
        "wsserver/push",
        "the most prompts",
        lambda turn: {
            "files": {f"new{n}.md": f"{turn}" for n in range(LIMITS.max_push_prompts)},
            "label": "pushed",
        },
    ),
    writing(
        "wsserver/publish",
        "48,000 parts",
        lambda turn: {"name": "published", "text": f"{turn}{HUGE_PARTIAL}"},
    ),
    writing(
        "wsserver/publishFiles",
        "48,000 parts in 30 prompts",
        lambda turn: {"files": {"_huge.md": f"{turn}{HUGE_PARTIAL}"}},
    ),
    writing(
        "wsserver/publishFiles",
        "one that all use",
        lambda turn: {"files": {"_voice.md": f"Edit {turn}"}},
    ),
    writing("wsserver/promote", "all", lambda turn: {"from": "production", "label": f"all{turn}"}),
    writing(
        "wsserver/promote",
        "the most keys",
        lambda turn: {
            "name": "many/p0@1",
            "label": "production",
            "ramp": [500],
            "overwrite": True,
            "keys": [digest(turn + number) for number in range(10_000)],
        },
    ),
    in_team(writing_500("wsserver/pause", lambda name, turn: {"name": name})),
    writing("wsserver/revert", "all", lambda turn: {"target": 1, "prune": True, "dryRun": True}),
    in_team(same("wsserver/proposals", "a full page", lambda: {"all": True}, b'"open"')),
    in_team(same("wsserver/proposal", "of nearly all", lambda: {"id": 1}, b'"open"')),
    in_team(same("wsserver/approve", "nearly all", lambda: {"id": 1})),
    in_team(same("wsserver/reject", "nearly all", lambda: {"id": 1, "message": "No"})),
    writing_500("wsserver/unlabel", lambda name, turn: {"name": name, "label": "production"}),
    writing_500("wsserver/rollback", lambda name, turn: {"name": name}),
    writing_500("wsserver/archive", lambda name, turn: {"name": name}),
]


async def send(wire, case, message):
    """Send it, and read up to the reply or the notification that ends its work."""
    await wire.socket.send(message, text=True)
    while True:
        reply = await wire.socket.recv(decode=False)
        if case.expected in reply:
            return
        assert b'"wsserver/update"' in reply[:60], (case.method, case.what, reply[:300])
