"""Random prompt files, in every style that YAML allows, and random edits of their forms."""

import json
from itertools import count

from wsserver.prompt.front_matter import KEYS
from wsserver.prompt.template.syntax import FENCE

WORDS = ["plain", "two words", "é ü 語", "it's", "a-b", "x:y", "order #123"]
# What a person may type, and what would upset a careless writer.
FRAGMENTS = [
    *WORDS,
    *("", " ", "  ", "\t", "\n", "\n", "\n\n", "\n  ", "---", "\n---\n", "...", "- ", ": ", " #"),
    *("#", "# c", '"', "'", "\\", "[", "]", "{", "}", ",", "|", ">", "&a", "*a", "!t", "%", "? "),
    *("true", "no", "null", "~", "007", "3.10", "1e3", "0x1F", "2024-01-02", "<<", "="),
    *("\x07", "\x85", "\xa0", "\u2028", "\ufeff", "\U0001f600"),
]
JINJA = [
    *("{{ a }}", "{{", "{{ a", "}}", "{%", "%}", "{% if a %}", "{% endif %}", "{% else %}"),
    *("{% for x in [1] %}", "{% endfor %}", "{% raw %}", "{% endraw %}", "{#", "#}", "{{ a's }}"),
    *(
        '{{ "',
        '" }}',
        "{% set b %}",
        "{% endset %}",
        "{% set b = 1 %}",
        "{{ {'k': {'j': 1}}.k.j }}",
    ),
    *("\n<!-- role: system -->\n", "<!-- role: user -->", "\n  <!--ROLE:x-->\n", "<!--", "-->"),
    *("\n<!-- attach: {{ a }} -->\n", "\n<!-- messages: a -->\n", f"\n{FENCE}\n", f"\n{FENCE} \n"),
    '\n{{ "<!--" }} role: user -->\n',
]
ROLES = ["system", "developer", "user", "assistant"]
LOOP = "{% for x in [1, 2] %}\n<!-- role: assistant -->\nturn {{ x }}\n{% endfor %}"


def typed(random, fragments=FRAGMENTS):
    return "".join(random.choices(fragments, k=random.choice([1, 1, 2, 3, 6])))


def message_text(random):
    return typed(random, random.choice([FRAGMENTS + JINJA, [*JINJA, "\n", "text"]]))


def value(random, depth=2):
    kind = random.randrange(8 if depth else 5)
    if kind < 4:
        return typed(random)
    if kind == 4:
        return random.choice([None, True, False, 0, 1, -7, 0.5, 1e-7, 1e21])
    children = [value(random, depth - 1) for _ in range(random.randrange(4))]
    return children if kind == 5 else {typed(random): each for each in children}


class Writer:
    """Every key and comment is numbered, so that no two lines with either are alike."""

    def __init__(self, random):
        self.random, self.numbers = random, count()

    def file(self):
        random = self.random
        head = ""
        if random.random() < 0.9:
            known = random.sample(KNOWN, random.randrange(3))
            unknown = self.mapping(0, 3) if random.random() < 0.9 else ""
            head = "---\n" + unknown + "".join(dict(known).values()) + self.above(0) + "---\n"
        text = head + self.body()
        ends = random.choice([["\n"], ["\n"], ["\r\n"], ["\n", "\r\n"]])
        text = "".join(random.choice(ends) if each == "\n" else each for each in text)
        return random.choice(["", "", "", "\ufeff"]) + text

    def body(self):
        random, gap = self.random, self.random.choice(["\n", "\n\n"])
        blocks = [
            random.choice(
                [
                    f"<!-- role: {random.choice(ROLES)} -->\nline {n}\n\n{{{{ a }}}} {n}",
                    f"  <!--Role:User , cache-->\n\nline {n}",
                    f"line {n} {{% if a %}}\nmore {n}\n{{% endif %}}",
                    f"line {n}\n{{% raw %}}\n<!-- role: system -->\n{{% endraw %}}",
                    "<!-- role: user -->",
                    "<!-- attach: a.txt -->",
                    "<!-- messages: history -->",
                    LOOP,
                ]
            )
            for n in range(random.randrange(5))
        ]
        return random.choice(["", "\n"]) + gap.join(blocks) + random.choice(["", "\n", "\n"])

    def comment(self):
        return f"  # note {next(self.numbers)}." if self.random.random() < 0.25 else ""

    def above(self, column):
        lines = ["", "", "", "", "\n", f"{' ' * column}# note {next(self.numbers)}.\n"]
        return self.random.choice(lines) + self.random.choice(lines)

    def mapping(self, column, depth):
        return "".join(
            f"{self.above(column)}{' ' * column}{self.key()}:{self.value(column, depth, True)}"
            for _ in range(self.random.randint(1, 3))
        )

    def sequence(self, column, depth):
        return "".join(
            f"{self.above(column)}{' ' * column}-{self.value(column, depth, False)}"
            for _ in range(self.random.randint(1, 3))
        )

    def key(self):
        return self.random.choice(["k{}", "k{}", '"k {}"']).format(next(self.numbers))

    def value(self, column, depth, is_of_key):
        random = self.random
        kind, inner = random.randrange(9 if depth else 5), column + random.choice([2, 2, 4])
        margin = " " * inner
        if kind == 0:
            header = random.choice(["|", "|-", ">", ">-"])
            return f" {header}{self.comment()}\n{margin}one {next(self.numbers)}\n{margin}two\n"
        if kind == 1:
            return random.choice([f" wrapped\n{margin}text", ""]) + f"{self.comment()}\n"
        if kind < 5:
            return f" {self.flow(depth if kind == 4 else 0, margin)}{self.comment()}\n"
        write = random.choice([self.mapping, self.sequence])
        if write == self.sequence and is_of_key and kind == 5:
            inner = column
        lines = write(inner, depth - 1)
        if not is_of_key and lines[inner] not in "#\n" and not lines[:inner].strip(" "):
            return lines[column + 1 :]
        return f"{self.comment()}\n{lines}"

    def flow(self, depth, margin):
        random = self.random
        if not depth or random.random() < 0.2:
            word = random.choice(WORDS)
            single = "'" + word.replace("'", "''") + "'"
            return random.choice([json.dumps(word), single, word, "12", "true", "[]", "{}"])
        is_mapping, is_tall = random.random() < 0.5, random.random() < 0.4
        written = "{" if is_mapping else "["
        for left in range(random.randint(1, 3), 0, -1):
            written += f"{self.comment()}\n{margin}" if is_tall else " " * (len(written) > 1)
            written += f"{self.key()}: " * is_mapping + self.flow(depth - 1, margin)
            written += "," * (left > 1 or (is_tall and random.random() < 0.5))
        return written + f"{self.comment()}\n{margin}" * is_tall + ("}" if is_mapping else "]")


KNOWN = [
    ("description", "Description: 3.10\n"),
    ("description", "description: >\n  Folded over\n  two lines.\n"),
    ("tags", "tags: a, b\n"),
    ("template", "template: jinja\n"),
    ("arguments", "arguments: [a, {name: history, type: messages}]\n"),
    ("arguments", "arguments:\n- a\n- name: history\n  type: messages\n"),
    ("tests", "tests: cases.yaml\n"),
    ("tests", "tests:\n  vars: {a: x}\n  # The only one.\n  assert:\n    type: is-json\n"),
]


def places(data, path):
    yield path, data
    children = data.items() if isinstance(data, dict) else ()
    for step, child in enumerate(data) if isinstance(data, list) else children:
        yield from places(child, [*path, step])


def head_edit(random, head):
    path, old = random.choice([*places(head, ["head"])])
    known = path[1] if len(path) > 1 and path[1] in KEYS else None
    if known and known != "config":
        return _known_edit(random, known, head)
    if isinstance(old, list) and random.random() < 0.7:
        index = random.randint(0, len(old))
        if old and random.random() < 0.5:
            return {"op": "move", "path": [*path, index % len(old)], "to": len(old) // 2}
        return {"op": "insert", "path": [*path, index], "value": value(random)}
    if path == ["head"] or (isinstance(old, dict) and random.random() < 0.5):
        return {"op": "set", "path": [*path, typed(random) + "k"], "value": value(random)}
    if random.random() < 0.3:
        return {"op": "remove", "path": path}
    if isinstance(path[-1], str) and random.random() < 0.2:
        return {"op": "move", "path": path, "to": typed(random) + str(random.random())}
    new = old + typed(random) if isinstance(old, str) and random.random() < 0.5 else value(random)
    return {"op": "set", "path": path, "value": new}


def _known_edit(random, key, head):
    text, case = typed(random), {"vars": {"a": typed(random)}, "assert": [{"type": "is-json"}]}
    if key not in ("tags", "arguments", "tests"):
        return {"op": "set", "path": ["head", "description"], "value": text}
    items, new = head[key], {"tags": text, "arguments": {"name": text}, "tests": case}[key]
    path = ["head", key, random.randint(0, len(items))]
    if path[-1] == len(items) or random.random() < 0.3:
        return {"op": "insert", "path": path, "value": new}
    if random.random() < 0.3:
        return {"op": "remove", "path": path}
    if isinstance(items[path[-1]], dict):
        return {"op": "set", "path": [*path, "description"], "value": text}
    return {"op": "set", "path": path, "value": new}


def block_edit(random, blocks):
    index = random.randrange(len(blocks))
    path, kind = ["blocks", index], random.randrange(8)
    if kind < 4 and blocks[index]["kind"] == "message":
        key, new = random.choice(
            [("text", message_text(random))] * 4 + [("role", random.choice(ROLES)), ("cache", True)]
        )
        return {"op": "set", "path": [*path, key], "value": new}
    if kind == 4 and len(blocks) > 1:
        return {"op": "remove", "path": path}
    if kind == 5:
        return {"op": "move", "path": path, "to": random.randrange(len(blocks))}
    message = {"kind": "message", "role": random.choice(ROLES), "cache": False}
    new = random.choice(
        [{**message, "text": message_text(random)}] * 3
        + [{"kind": "history", "argument": "history"}, {"kind": "attachment", "target": "a.txt"}]
    )
    return {"op": "insert", "path": ["blocks", random.randint(0, len(blocks))], "value": new}
