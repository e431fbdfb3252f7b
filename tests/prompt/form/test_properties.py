"""Form and file are one, whatever the file's style and whatever is typed."""

import copy
import json
import re
from random import Random

import yaml
from jinja2 import Environment

from tests.prompt.compiling import conversation
from tests.prompt.form import generating
from tests.support import ROOT
from wsserver.prompt import front_matter
from wsserver.prompt.files import File
from wsserver.prompt.form.document import edited
from wsserver.prompt.problems import BrokenFile
from wsserver.prompt.reading import Reading

SEEDS = range(120)
KNOWN = {*front_matter.KEYS}
STARTERS = [path.read_text() for path in sorted((ROOT / "prompts").rglob("*.md"))]


def start(seed):
    random = Random(seed)
    text = random.choice(STARTERS) if seed % 5 == 0 else generating.Writer(random).file()
    answer = edited(text, [])
    assert answer["text"] == text
    assert "problem" not in answer["form"]
    return random, text, answer["form"]


def after(form, edit):
    """What an edit means, said apart from the code under test."""
    parent = form = copy.deepcopy(form)
    *steps, last = edit["path"]
    for step in steps:
        parent = parent[step]
    if edit["op"] == "set":
        parent[last] = edit["value"]
    elif edit["op"] == "insert":
        parent.insert(last, edit["value"])
    elif edit["op"] == "remove":
        del parent[last]
    elif isinstance(last, int):
        parent.insert(edit["to"], parent.pop(last))
    else:
        pairs = [(edit["to"] if key == last else key, each) for key, each in parent.items()]
        parent.clear()
        parent.update(pairs)
    return form


def parts(text):
    """The YAML's tree and the body, as the server reads them."""
    tree, body, _ = front_matter.split(File("p.md", text.encode()).text(), "p.md", Reading())
    return tree, body


def unknown(head):
    return json.dumps({key: each for key, each in head.items() if key.lower() not in KNOWN})


def lines_of(text, path):
    """The numbers of the lines that an edit of what is at `path` may change."""
    opening, source, _, _ = front_matter.cut(File("p.md", text.encode()).text(), "")
    node = yaml.compose(re.sub(r" #(?=\d)", " _", source), yaml.CBaseLoader)
    first = node and node.start_mark.line
    for step in path[1:]:
        if isinstance(node, yaml.ScalarNode) or node is None or node.flow_style:
            break
        if isinstance(node, yaml.SequenceNode):
            if step >= len(node.value):
                return range(0)
            node = node.value[step]
            # Its dash may be further up.
            above = source[: node.start_mark.index].split("\n")
            first = max(at for at, line in enumerate(above) if line.lstrip().startswith("-"))
        elif isinstance(step, str):
            found = [pair for pair in node.value if _alike(pair[0].value, step)]
            if not found:
                return range(0)
            first, node = found[0][0].start_mark.line, found[0][1]
    offset = opening.count("\n")
    return range(offset + first, offset + node.end_mark.line + 1) if node else range(0)


def _alike(key, step):
    return key.lower().replace(" _", " #") == step.lower()


def is_subsequence(some, others):
    rest = iter(others)
    return all(each in rest for each in some)


def split_lines(text):
    return re.findall(r"[^\n]*\n", text.lstrip("\ufeff"))


def test_an_edit_of_the_head_changes_what_it_names_and_nothing_else():
    for seed in SEEDS:
        random, text, form = start(seed)
        for _ in range(6):
            edit = generating.head_edit(random, form["head"])
            why = f"seed {seed}: {edit}\n{text}"
            wanted, answer = after(form, edit), edited(text, [edit])
            new, shown = answer["text"], answer["form"]
            why += f"\nbecame\n{new}"
            assert shown["head"] == wanted["head"], why
            assert shown["blocks"] == form["blocks"], why
            assert shown == edited(new, [])["form"], why
            tree, body = parts(new)
            assert body == parts(text)[1], why
            read = unknown(tree.data() if tree else {})
            assert read == unknown(shown["head"]), why
            if not isinstance(edit.get("value"), dict | list):
                assert read == unknown(wanted["head"]), why
            check_rest_is_kept(text, new, edit, form, why)
            text, form = new, shown


def check_rest_is_kept(text, new, edit, form, why):
    comments = [re.findall(r"# note \d+\.", each) for each in (text, new)]
    old = {tuple(path): each for path, each in generating.places(form["head"], ["head"])}
    is_of_scalar = not isinstance(old.get(tuple(edit["path"])), dict | list)
    if edit["op"] in ("insert", "move") or (edit["op"] == "set" and is_of_scalar):
        assert sorted(comments[0]) == sorted(comments[1]), why
    # The first entry of an item shares its line with the dash, and the last leaves `[]` behind.
    path = edit["path"] if edit["op"] == "set" and len(old) > 1 else edit["path"][:-1]
    if edit["op"] == "set" and old.get(tuple(path[:-1])) in ({}, []):
        path = path[:-1]
    free = lines_of(text, path if len(path) > 1 else edit["path"])
    kept = [line for at, line in enumerate(split_lines(text)) if at not in free]
    if edit["op"] in ("remove", "move"):
        # The blank lines that set an entry apart go with it.
        kept = [line for line in kept if line.strip()]
    if "---" in new:
        assert is_subsequence(kept, split_lines(new)), why


def test_any_text_comes_back_in_its_own_block_and_the_server_reads_the_same():
    for seed in SEEDS:
        random, text, form = start(seed)
        for _ in range(8):
            edit = generating.block_edit(random, form["blocks"])
            wanted, answer = after(form, edit), edited(text, [edit])
            new, shown = answer["text"], answer["form"]
            why = f"seed {seed}: {edit}\n{text}\nbecame\n{new}"
            assert shown["head"] == form["head"], why
            assert shown == edited(new, [])["form"], why
            if edit["op"] == "set" or all(each["kind"] != "source" for each in form["blocks"]):
                assert shown["blocks"] == wanted["blocks"], why
            check_lines(new, shown, why)
            check_rendering(new, shown, why)
            text, form = new, shown


def check_lines(text, form, why):
    lines = File("p.md", text.encode()).text().split("\n")
    for block, number in zip(form["blocks"], form["lines"], strict=True):
        first = block.get("text", "").split("\n")[0]
        if first and "<!--" not in first:
            assert lines[number - 1].rstrip(" ") == first.rstrip(" "), why


def check_rendering(text, form, why):
    """If the file compiles, each message is what Jinja makes of that block alone."""
    blocks, is_jinja = form["blocks"], form["head"].get("template") == "jinja"
    head = "template: jinja\n" * is_jinja + "arguments: [a, {name: history, type: messages}]"
    arguments = {"a": "A", "history": []}
    try:
        got = conversation(f"---\n{head}\n---\n{parts(text)[1]}", arguments, {"a.txt": "file"})
    except BrokenFile:
        return
    if any(block["kind"] == "source" for block in blocks):
        return
    jinja = Environment()
    if not is_jinja:
        jinja = Environment(trim_blocks=True, lstrip_blocks=True, comment_start_string="\0#")
    wanted = [
        (block["role"], jinja.from_string(block["text"]).render(a="A").split())
        for block in blocks
        if block["kind"] == "message"
    ]
    got = [(role, content.split()) for role, content in got if isinstance(content, str)]
    assert got == [each for each in wanted if each[1]], why


def test_edits_in_one_call_give_what_they_give_one_by_one():
    for seed in SEEDS:
        random, text, form = start(seed)
        edits = []
        for _ in range(5):
            edits.append(generating.head_edit(random, form["head"]))
            form = after(form, edits[-1])
            edits.append(generating.block_edit(random, form["blocks"]))
            form = after(form, edits[-1])
        shown = edited(text, edits)["form"]
        assert shown["head"] == form["head"], f"seed {seed}"
        if all(each["kind"] != "source" for each in form["blocks"]):
            assert shown["blocks"] == form["blocks"], f"seed {seed}"


def test_setting_a_whole_value_rewrites_only_the_part_that_differs():
    for seed in SEEDS:
        random, text, form = start(seed)
        edit = generating.head_edit(random, form["head"])
        path = edit["path"][:2]
        if edit["op"] == "set" and len(edit["path"]) > 2:
            whole = {"op": "set", "path": path, "value": after(form, edit)["head"][path[1]]}
            new, why = edited(text, [whole]), f"seed {seed}"
            assert new["form"]["head"] == after(form, edit)["head"], why
            check_rest_is_kept(text, new["text"], edit, form, why)


def test_setting_what_is_there_changes_no_byte():
    for seed in SEEDS:
        _, text, form = start(seed)
        edits = [{"op": "set", "path": ["head", k], "value": v} for k, v in form["head"].items()]
        edits += [
            {"op": "set", "path": ["blocks", index], "value": block}
            for index, block in enumerate(form["blocks"])
        ]
        assert edited(text, edits)["text"] == text, f"seed {seed}"
