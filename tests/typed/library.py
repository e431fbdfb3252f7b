"""Prompts with every type of argument, awkward names, and outputs."""

from tests.typed.checkers import prompt_file


def optional(name, kind="string", **more):
    return {"name": name, "type": kind, "required": False, **more}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": required}


TEXT, INTEGER = {"type": "string"}, {"type": "integer"}
KINDS = ["string", "integer", "number", "boolean", "list", "object", "messages", "any"]
NAMES = [
    *("billing/refund", "2fa", "import", "résumé", "要約", "सारांश", "ﬁle", "-", "½", "fixBug"),
    *("a-b", "a_b", "a/b", "str", "self", "Prompts", "GreetArguments", "get", "constructor"),
]
TICKET = {
    **record(
        *("kind", "from", "lines", "unsaid"),
        kind={"enum": ["bug", "idea"], "description": "What it is"},
        **{"from": record("name", name=TEXT, age={"type": ["integer", "null"]})},
        lines={"type": "array", "items": record("count", count=INTEGER)},
        version={"const": 2},
        note={"type": "string", "nullable": True},
        either={"anyOf": [TEXT, {"type": "array", "items": {"type": "boolean"}}]},
        shape={"oneOf": [record("is", **{"is": {"const": k}, k: INTEGER}) for k in ("r", "w")]},
        scores={"type": "object", "additionalProperties": {"type": "number"}},
        pair={"type": "array", "prefixItems": [TEXT], "items": INTEGER},
        both={"allOf": [{"$ref": "#/$defs/a~1b"}, record("more", more=TEXT)]},
        parent={"$ref": "#"},
        data={"$ref": "#/$defs/data"},
        loop={"$ref": "#/$defs/loop"},
        ratio={"enum": [0.5, 1, True, None]},
        anything={},
        unsaid=True,
    ),
    "$defs": {
        "a/b": record("id", id=INTEGER),
        "data": {
            "anyOf": [
                TEXT,
                {"type": "array", "items": {"$ref": "#/$defs/data"}},
                {"type": "object", "additionalProperties": {"$ref": "#/$defs/data"}},
            ]
        },
        "loop": {"anyOf": [INTEGER, {"$ref": "#/$defs/loop"}]},
    },
}

FILES = {
    "greet.md": prompt_file("Hello {{ name }}", arguments=["name"], config={"model": "m"}),
    "kinds.md": prompt_file(arguments=[optional(kind, kind) for kind in [*KINDS, "image", "file"]]),
    "chosen.md": prompt_file(
        arguments=[
            optional("tone", choices=["dry", 'say "hi"']),
            optional("stars", "integer", choices=[-1, 5]),
            optional("heat", "number", choices=[0.5, 1]),
            optional("tags", "list", choices=["a", "b", "3"]),
        ]
    ),
    "mail.md": prompt_file(
        "{{ from }} {{ class }} {{ key }} {{ self }}",
        arguments=["from", "class", "key", "self", optional("constructor"), optional("größe")],
    ),
    "triage.md": prompt_file(config={"output": TICKET}),
    "split.md": prompt_file(
        config={"output": record("a", a=TEXT), "anthropic": {"output": record("b", b=TEXT)}}
    ),
    **{f"{name}.md": f"This is {name}" for name in NAMES},
}
