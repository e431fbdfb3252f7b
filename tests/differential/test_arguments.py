"""JavaScript's own values give the same result in a replica as through `get`, or are refused."""

import json
import os

from tests.generate import TOOLS
from tests.support import ROOT, node, run, write
from wsserver import Limits, Registry
from wsserver.prompt.compiler import compile_prompt
from wsserver.prompt.files import File

# For a longer run, set these.
SEED = int(os.environ.get("ARGUMENTS_SEED", "1"))
COUNT = int(os.environ.get("ARGUMENTS_COUNT", "250"))
LIMITS = {"max_message_values": 2000}
PRINTED = "[{{ a }}]"
TESTED = "{% if a %}yes{% endif %} {% if a == 1 %}one{% endif %} [{{ a }}]"
ATTACHED = "Look\n<!-- attach: {{ a }} -->"


def prompt(body, *arguments):
    return f"---\narguments: [{', '.join(f'{{{each}}}' for each in arguments)}]\n---\n{body}"


PROMPTS = {
    **{
        f"value-{kind}-{use}": prompt(body, f"name: a, type: {kind}")
        for kind in ("string", "integer", "number", "boolean", "list", "object", "any", "messages")
        for use, body in {"printed": PRINTED, "tested": TESTED}.items()
    },
    **{
        f"value-{name}": prompt(PRINTED, f"name: a, {fields}")
        for name, fields in {
            "optional": "required: false",
            "default": "default: b",
            "float-default": "type: number, default: 1.0",
            "object-default": "type: object, default: {'2': 1.0, '1': []}",
            "choices": "choices: [a, '1', 'true']",
            "number-choices": "type: number, choices: [1.0, 2, 2.5]",
            "list-choices": "type: list, choices: [a, '1']",
        }.items()
    },
    "value-two": prompt("{{ a }} {{ b }}", "name: a, type: integer", "name: b"),
    "value-jinja": "---\ntemplate: jinja\n---\n[{{ a }}] [{{ b }}]",
    "value-decoded": "---\ntemplate: jinja\n---\n[{{ a }}]{% if b == 2 %}{{ a.b }}{% endif %}",
    "value-changed": (
        "---\narguments: [{name: a, type: list, default: [1]}]\n"
        "result_description: '{% set _ = a.append(2) %}Two'\n---\n{% set _ = a.append(3) %}{{ a }}"
    ),
    "media-image": prompt(ATTACHED, "name: a, type: image"),
    "media-file": prompt(ATTACHED, "name: a, type: file, required: false"),
    "nested": prompt(
        "Look\n{% for each in a %}\n<!-- attach: {{ each }} -->\n{% endfor %}",
        "name: a, type: list",
    ),
    "chat": prompt("Go on\n<!-- messages: a -->", "name: a, type: messages"),
}


async def test_a_replica_takes_any_value_as_get_does(start, tmp_path):
    files = {f"{name}.md": text for name, text in PROMPTS.items()}
    server = await start(Registry(write(tmp_path / "own", files), limits=Limits(**LIMITS)))
    programs = {
        name: compile_prompt(name, File(f"{name}.md", text.encode()), None, Limits()).program
        for name, text in PROMPTS.items()
    }
    job = {
        "url": server.url,
        "programs": {name: each.digest for name, each in programs.items()},
        "pieces": {each.digest: each.data.decode() for each in programs.values()},
        "limits": LIMITS,
        "seed": SEED,
        "count": COUNT,
    }
    # Node cannot import the client's sources as they are, since some are TypeScript.
    command, script = node(22), tmp_path / "compare.mjs"
    options = ("--bundle", "--format=esm", "--platform=node", f"--outfile={script}")
    built = await run(TOOLS / "esbuild", ROOT / "tests/node/arguments/compare.js", *options)
    assert built.returncode == 0, built.stderr
    done = await run(*command, script, stdin=json.dumps(job).encode())
    assert done.returncode == 0, done.stderr
    outcome = json.loads(done.stdout)
    print(outcome["tallies"])
    assert not outcome["differences"], "\n\n".join(sorted(outcome["differences"], key=len)[:8])
    # Refusing everything would pass the comparison.
    for kind, tally in outcome["tallies"].items():
        assert tally["rendered"] > tally["refused"], kind
