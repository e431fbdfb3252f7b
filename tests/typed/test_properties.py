"""Whatever a prompt's texts, names and schema hold, its module is sound."""

import ast
import io
import json
import random
import sys
import tokenize
import typing
from contextlib import contextmanager
from types import ModuleType, SimpleNamespace

import jsonschema
import pydantic
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from tests.support import write
from tests.typed.checkers import check_python, check_typescript, generated, prompt_file
from wsserver import Argument, Prompt
from wsserver.prompt.names import is_name
from wsserver.typed import python, source
from wsserver.typed.contracts import Contract, contracts_of
from wsserver.typed.outputs import definitions_of

PIECES = [
    *(
        '"',
        '"""',
        "'''",
        "\\",
        "\\N",
        "\\u",
        "`",
        "${x}",
        "{",
        "}",
        "*/",
        "/*",
        "//",
        "#",
        " ",
        "a",
    ),
    *(
        "\n",
        "\r",
        "\t",
        "\f",
        "\0",
        "\x1b",
        "\x85",
        "\u2028",
        "\u2029",
        "\u202e",
        "\ufeff",
        "é",
        "😀",
    ),
    *("# coding: rot13", "\n# mypy: ignore-errors\n", "# type: ignore", "# fmt: on", "# noqa: X"),
    *("@ts-expect-error", "@ts-nocheck", "@internal", "biome-ignore lint: x", '\n# Prompt "x"\n'),
]
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=6).map("".join)


@contextmanager
def imported(text):
    sys.modules["typed_prompts"] = module = ModuleType("typed_prompts")
    try:
        exec(compile(text.encode(), "typed_prompts.py", "exec"), vars(module))
        yield module
    finally:
        del sys.modules["typed_prompts"]


def comments_in(text):
    tokens = tokenize.generate_tokens(io.StringIO(text).readline)
    return [token.string for token in tokens if token.type == tokenize.COMMENT]


def module_with(description, choice, key):
    argument = Argument("a", description, required=False, default=choice, choices=(choice,))
    schema = {"properties": {key: {"anyOf": [{"const": choice}, {"$ref": "#"}]}}}
    return python.module(
        [Contract("p", "p", "P", description, (argument,), definitions_of(schema, "POutput"))]
    )


@given(texts, texts, texts)
def test_text_stays_text_in_python(description, choice, key):
    text, plain = module_with(description, choice, key), module_with("a", "a", "a")
    assert comments_in(text) == comments_in(plain)
    assert len(text.splitlines()) == len(plain.splitlines())
    assert [*map(type, ast.walk(ast.parse(text)))] == [*map(type, ast.walk(ast.parse(plain)))]
    assert source.differences(text, plain).keys() <= {"p"}
    with imported(text) as module:
        assert " ".join(description.split()) in module.Prompts.p.__doc__
        for keyed, name in ((module.PArguments, "a"), (module.POutput, key)):
            literal = typing.get_args(typing.get_type_hints(keyed)[name])[0]
            assert typing.get_args(literal) == (choice,)


@pytest.mark.slow
@pytest.mark.timeout(240)
@pytest.mark.slow
async def test_text_stays_text_for_the_checkers(tmp_path):
    """One seeded sample, since a run of a checker for each example would take too long."""
    rng = random.Random(1)
    sample = [*PIECES, *("".join(rng.choices(PIECES, k=5)) for _ in range(150))]
    in_python = ["from typed_prompts import *", "def calls(p: SyncPrompts) -> None:"]
    in_typescript = [
        'import * as t from "./typed-prompts.js";',
        'import { connect } from "wsserver";',
    ]
    in_typescript += ["const p = t.typed(connect());"]
    files = {}
    for at, text in enumerate(sample):
        argument = {"name": "a", "description": text, "choices": [text], "default": text}
        output = {"properties": {text: {"const": text, "description": text}}, "required": [text]}
        files[f"p{at}.md"] = prompt_file(
            description=text, arguments=[argument], config={"output": output}
        )
        for right, note in ((text, ""), (f"{text}!", "wrong")):
            ours, theirs = (ascii(text), ascii(right)), (json.dumps(text), json.dumps(right))
            in_python += [
                f"    p.p{at}({{'a': {ours[1]}}})  # {note}",
                f"    P{at}Output({{{ours[0]}: {ours[1]}}})  # {note}",
            ]
            in_typescript += [
                f'p.get("p{at}", {{ a: {theirs[1]} }}); // {note}',
                f"({{ {theirs[0]}: {theirs[1]} }}) satisfies t.P{at}Output; // {note}",
            ]
    write(tmp_path / "prompts", files)
    modules = {
        "typed_prompts.py": await generated("--python", cwd=tmp_path),
        "typed-prompts.ts": await generated("--typescript", cwd=tmp_path),
    }
    write(
        tmp_path, modules | {"texts.py": "\n".join(in_python), "app.ts": "\n".join(in_typescript)}
    )
    await check_python(tmp_path, "texts.py")
    await check_typescript(tmp_path, "app.ts")
    assert (tmp_path / "typed-prompts.d.ts").read_text().count('"a"?:') == len(sample)


name_pieces = st.sampled_from([*"aA1-_./ßİǆªﬁ²", "if", "Output", "Arguments", "\u0301"])
names = st.lists(name_pieces | st.characters(categories=["L", "N", "M"]), min_size=1, max_size=4)


@given(st.sets(names.map("".join).filter(is_name), min_size=1, max_size=30))
def test_each_name_has_a_method_and_a_type_of_its_own(names):
    contracts = contracts_of({name: Prompt(name=name, digest="") for name in names})
    with imported(python.module(contracts)) as module:
        prompts = module.Prompts(SimpleNamespace(get=lambda name, arguments, key: name))
        assert {getattr(prompts, each.method)() for each in contracts} == names
        assert len({getattr(module, f"{each.stem}Arguments") for each in contracts}) == len(names)


keys = st.sampled_from("ab")
scalars = st.sampled_from([None, True, 1, 2.5, "a"])
values = st.recursive(
    scalars, lambda v: st.lists(v, max_size=2) | st.dictionaries(keys, v), max_leaves=4
)
kinds = st.sampled_from(["string", "integer", "number", "boolean", "null", "array", "object"])
references = st.sampled_from([{"$ref": "#"}, {"$ref": "#/$defs/a"}, {"$ref": "#/$defs/b"}])


def larger(inner):
    several = st.lists(inner, min_size=1, max_size=3)
    keywords = {
        "properties": st.dictionaries(keys, inner),
        "required": st.lists(keys, unique=True),
        "additionalProperties": inner,
        "items": inner,
        "prefixItems": several,
    }
    typed = st.fixed_dictionaries(
        {"type": st.lists(kinds, min_size=1, unique=True)}, optional=keywords
    )
    objects = st.fixed_dictionaries({"type": st.just("object")}, optional=keywords)
    combined = st.dictionaries(st.sampled_from(["anyOf", "oneOf", "allOf"]), several, min_size=1)
    return typed | objects | combined | st.builds(dict.__or__, objects, combined)


leaves = (
    st.builds(dict, type=kinds) | st.builds(dict, enum=st.lists(values, min_size=1)) | references
)
schemas = st.recursive(leaves, larger, max_leaves=6)


@settings(max_examples=150)
@given(schemas, schemas, schemas, st.lists(values, min_size=10, max_size=20))
@pytest.mark.slow
def test_an_output_takes_every_value_that_its_schema_does(root, a, b, candidates):
    schema = root | {"$defs": {"a": a, "b": b}}
    text = python.module([Contract("p", "p", "P", "", (), definitions_of(schema, "POutput"))])
    with imported(text) as module:
        adapter = pydantic.TypeAdapter(module.POutput)
        try:
            valid = [*filter(jsonschema.Draft202012Validator(schema).is_valid, candidates)]
        except RecursionError:
            assume(False)
        for value in valid:
            adapter.validate_python(value, strict=True)


def test_a_long_chain_of_references_overflows_nothing():
    chain = {str(at): {"properties": {"next": {"$ref": f"#/$defs/{at + 1}"}}} for at in range(2000)}
    assert len(definitions_of({"$ref": "#/$defs/0", "$defs": chain}, "POutput")) == 2001
