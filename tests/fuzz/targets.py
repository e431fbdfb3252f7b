"""Each of our decoders as a function of bytes. It may refuse them, but in no other way fail."""

import asyncio
from contextlib import suppress
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import orjson

from tests.support import ROOT, encode, get, modern, request
from wsserver import Limits, WsserverError
from wsserver.access.identity import LOCAL
from wsserver.catalog import Catalog
from wsserver.evaluation.case_run import problems_of_cases
from wsserver.formats import langfuse, loading, prompts_csv
from wsserver.formats.detection import Detector
from wsserver.formats.importer import item_of
from wsserver.limits import Budget
from wsserver.node import Node
from wsserver.prompt.files import File, reader_of
from wsserver.prompt.problems import BrokenFile
from wsserver.protocol.mcp_objects import listed_prompt, prompt_result
from wsserver.protocol.mcp_versions import BARE
from wsserver.protocol.methods import ROUTES
from wsserver.protocol.service import Service
from wsserver.protocol.session import Session
from wsserver.sources.folder import Folder

LIMITS = Limits(max_render_bytes=100_000, max_loop_steps=1000)
STARTER = Folder(ROOT / "prompts", LIMITS).load()
PARTIALS = {"_p.md": File("_p.md", b"{{ a }}\n"), "_i.png": File("_i.png", b"\0")}
HISTORY = [{"role": "user", "content": "x"}]
VALUES = {"list": HISTORY, "messages": HISTORY, "object": {"a": [1]}}


async def _converse(data):
    catalog, replies = Catalog(LIMITS), []
    catalog.use_snapshot(STARTER)
    peer = SimpleNamespace(is_backed_up=False, deliver=replies.append, session_is_free=lambda: None)
    session = Session(Service(Node(catalog), offers_tools=True), ROUTES, peer, LOCAL)
    session.service.closing.set()
    session.receive(data)
    await session.settle()
    for reply in map(orjson.loads, replies):
        for each in reply if isinstance(reply, list) else [reply]:
            assert each.get("error", {}).get("code") != -32603, each


def json_rpc(data):
    asyncio.run(_converse(data))


def _use(prompt):
    orjson.dumps([listed_prompt(prompt, BARE), [each.as_json() for each in prompt.warnings]])
    orjson.dumps([each.as_json() for each in problems_of_cases(prompt, LIMITS)])
    given = {argument.name: VALUES.get(argument.type, "1") for argument in prompt.arguments}
    with suppress(WsserverError):
        orjson.dumps(prompt_result(prompt.render(given, Budget(LIMITS)), BARE))


def prompt_file(path, data, beside=None):
    file = File(path, data)
    read = reader_of(PARTIALS | {name: File(name, each) for name, each in (beside or {}).items()})
    with suppress(BrokenFile):
        detection = Detector(Path("/prompts"), None).detect(file, frozenset())
        if loaded := detection and loading.load(file, detection, read, LIMITS):
            _use(loaded[0])


def export(read, data):
    with suppress(BrokenFile):
        for record in read(File("export", data).text()):
            if prompt := item_of(record, LIMITS).prompt:
                _use(prompt)


_CALLS = [
    [get("classify", text="x", labels=["a"], examples='[{"text": "a"}]'), request("prompts/list")],
    modern(request("subscriptions/listen", {"notifications": {"promptsListChanged": True}})),
    request("initialize", {"protocolVersion": "2025-06-18"}),
    request("tools/call", {"name": "list_prompts", "arguments": {"query": "a", "offset": 1}}),
    request("wsserver/watch", {"have": {"a": "b"}, "revision": 1, "stamp": "x", "label": "a"}),
    request("wsserver/preview", {"name": "a", "text": "{{ a }}", "base": "summarize@a"}),
    request("wsserver/diff", {"from": "summarize", "to": "classify@1"}),
    request("wsserver/pull", {"cursor": "a:1"}),
    request(
        "completion/complete",
        {"ref": {"type": "ref/prompt", "name": "code-review"}, "argument": {"name": "language"}},
    ),
]
_HEADER = (
    b"---\nname: a\ndescription: b\ntags: [c]\nargument-hint: [a] | [b]\narguments: a b\n---\n"
)
_PROMPTY = (
    b"---\nmodel: {id: a, options: {b: 1}}\ninputs:\n  - {name: a, kind: thread, default: []}\n"
    b"sample: {b: 1}\n---\nsystem:\n{{ a }}{{ b.c | default('x') if d is defined }}\n"
    b"{% for m in h %}\n{{m.role}}:\n{{m.content}}\n{% endfor %}\nuser[a=1]:\n{% if a %}{% endif %}"
)
_JINJA = [
    b"{% extends '_p.md' %}{% block a %}{{ super() }}{{ self.a() }}{% endblock %}",
    b"{% set n = namespace(a=[1]) %}{% for k, v in {'a': b}.items() if v is string recursive %}"
    b"{% set n.a = n.a * 2 + [loop.cycle(k, 2 ** 3 / 4)] %}{% do n.a.sort() %}{% endfor %}{{ n }}",
    b"{% macro m(a, b=1) %}{{ caller() ~ '%3s' % a ~ '{0:>2}'.format(b) }}{% endmacro %}"
    b"{% call m(*range(2)) %}{# c #}{{ a[1:] | replace('1', b) | truncate(9) }}{% endcall %}",
    b"{% import '_p.md' as p %}{{ a.split() | map('int') | select('odd') | groupby(0) | tojson }}"
    b"{{ a | batch(2) | list | sort | pprint | wordwrap(3) | indent(2) | center(9) | round }}",
]
_CASES = b'T\na;__expected;__expected1;__provider\n"x;y";not-regex: a+;latency(5);echo\n1;is-json;b'
_CHAT = [{"role": "user", "content": "{{ a }}"}, {"type": "placeholder", "name": "h"}]
_LANGFUSE = [
    {"name": "a", "version": 1, "prompt": _CHAT, "labels": ["v1"], "tags": [], "config": {"a": 1}},
    {"name": "b/c", "version": 2, "prompt": "@@@langfusePrompt:name=a|version=1@@@"},
]
# Each with the inputs to start from.
TARGETS = {
    "json-rpc": (json_rpc, [encode(call) for call in _CALLS]),
    "native": (partial(prompt_file, "a.md"), [p.source.data for p in STARTER.prompts.values()]),
    "claude": (
        partial(prompt_file, "a/SKILL.md"),
        [_HEADER + b"$ARGUMENTS $a $1 !`b` @c/d {{ e }}"],
    ),
    "copilot": (partial(prompt_file, "a.prompt.md"), [_HEADER + b"${input:a-b:c d} ${file} {%"]),
    "gemini": (partial(prompt_file, "a.toml"), [b'a = 1979-05-27\nprompt = """\n{{args}} !{b}"""']),
    "fabric": (partial(prompt_file, "patterns/a/system.md"), [b"{{a}} {{plugin:b:{{input}}}}\n"]),
    "prompty": (partial(prompt_file, "a.prompty"), [_PROMPTY]),
    "jinja": (partial(prompt_file, "a.j2"), _JINJA),
    "cases": (
        lambda data: prompt_file("a.md", b"---\ntests: c.csv\n---\n{{ a }}", {"c.csv": data}),
        [_CASES],
    ),
    "csv": (
        partial(export, lambda text: prompts_csv.records(text, "f")[0]),
        [b'sep=;\nact;prompt\nA b;"${C d:e} ""f"""\nA b;${g}\n'],
    ),
    "langfuse": (partial(export, lambda t: langfuse.records(t, "f", 10_000)), [encode(_LANGFUSE)]),
}
