"""What only the ai-sdk target has: its own check of schemas, partial output, and a bound."""

import json
from itertools import product

import pytest
from jsonschema import Draft7Validator, Draft202012Validator

from tests.frameworks.conftest import DEFAULTS, Failed
from tests.frameworks.test_loop import CALLS, MODELS, TOOLS
from tests.support import ROOT, node, run

pytestmark = pytest.mark.slow

NUMBER, TEXT = {"type": "number"}, {"type": "string"}
SCHEMAS = [
    *({"type": kind} for kind in ("integer", "object", "array", "boolean", ["string", "null"])),
    *({key: 2} for key in ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum")),
    *({f"{end}{of}": 1} for end in ("min", "max") for of in ("Length", "Items", "Properties")),
    *({key: [NUMBER, {"type": "integer"}]} for key in ("allOf", "anyOf", "oneOf")),
    *({key: NUMBER} for key in ("not", "items", "contains", "additionalProperties")),
    {"multipleOf": 0.5},
    {"enum": [1, None, {"b": 1, "a": "x"}]},
    {"const": [1, 1]},
    {"pattern": r"^a\-?b"},
    {"uniqueItems": True},
    {"required": ["a"]},
    {"required": ["constructor"]},
    {"properties": {"a": NUMBER}, "additionalProperties": False},
    {"patternProperties": {"^a": TEXT}, "additionalProperties": NUMBER},
    {"propertyNames": {"maxLength": 1}},
    {"dependentRequired": {"a": ["b"]}},
    {"dependentSchemas": {"b": {"maxProperties": 1}}},
    {"prefixItems": [NUMBER], "items": TEXT},
    {"contains": NUMBER, "maxContains": 1},
    {"if": NUMBER, "then": {"minimum": 2}, "else": TEXT},
    {"$ref": "#/$defs/a~1b", "$defs": {"a/b": NUMBER}},
    {"anyOf": [NUMBER, {"type": "array", "items": {"$ref": "#"}}]},
]
OLD_SCHEMAS = [{"items": [NUMBER], "additionalItems": False}, {"dependencies": {"a": ["b"]}}]
VALUES = [None, True, 0, 1, 2, 2.25, 3, "", "😀", "a-b", [], [1], [1, 1], [1, "a"], [[1], ["a"]]]
VALUES += [{}, {"a": 1}, {"a": "x", "b": 1}, {"constructor": 1}, {"__proto__": "x"}]


async def evaluate(module, expression, given=None):
    url = (ROOT / f"web/client/requests/{module}.js").as_uri()
    script = f"""import * as m from "{url}"; import fs from "node:fs";
    const given = JSON.parse(fs.readFileSync(0));
    const caught = (action) => {{ try {{ return action(); }} catch (e) {{ return e.message; }} }};
    console.log(JSON.stringify(await ({expression})));"""
    done = await run(*node(), "--input-type=module", "-e", script, stdin=json.dumps(given).encode())
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


async def test_its_check_agrees_with_the_jsonschema_package():
    cases = [*product(SCHEMAS + OLD_SCHEMAS, VALUES)]
    found = await evaluate("ai-sdk-schema", "given.map(([s, v]) => !m.checkerOf(s)(v))", cases)
    for (schema, value), fits in zip(cases, found, strict=True):
        validator = Draft7Validator if schema in OLD_SCHEMAS else Draft202012Validator
        assert fits == validator(schema).is_valid(value), (schema, value)


async def test_an_integer_that_javascript_has_rounded_does_not_fit():
    each = "given.map((value) => !m.checkerOf({type: 'integer'})(value))"
    assert await evaluate("ai-sdk-schema", each, [2**53 - 1, 2**53 + 1]) == [True, False]


async def test_a_description_beside_a_reference_is_kept_for_anthropic():
    reference, definitions = {"$ref": "#/$defs/a"}, {"$defs": {"a": TEXT}}
    schema = {"properties": {"x": reference | {"description": "X"}, "y": reference}, **definitions}
    assert await evaluate("ai-sdk-schema", "m.withBareReferences(given)", schema) == {
        "properties": {"x": {"anyOf": [reference], "description": "X"}, "y": reference},
        **definitions,
    }


async def test_a_schema_that_it_cannot_check_is_refused():
    schemas = [
        {"items": {"unevaluatedProperties": False}},
        {"$ref": "other.json"},
        {"pattern": "(?i)a"},
    ]
    each = "given.map((s) => caught(() => m.checkerOf(s, 'output')))"
    assert await evaluate("ai-sdk-schema", each, schemas) == [
        "output: ai-sdk takes no schema with 'unevaluatedProperties'",
        "output: the schema does not hold 'other.json'",
        "output: JavaScript cannot read the pattern '(?i)a'",
    ]


async def test_a_tool_gets_no_argument_that_its_schema_leaves_out():
    schemas = [{"properties": {"a": {}}}, {"properties": {"a": {}}, "additionalProperties": True}]
    each = "given.map((s) => m.inputSchemaOf(s, 'tool').validate({a: 1, b: 2}).success)"
    assert await evaluate("ai-sdk-output", each, schemas) == [False, True]


async def test_every_start_of_an_answer_is_a_partial_output():
    answer = {"a": 'é "x" \\ {[', "b": [1.5, True, None, {"c": []}, "d"], "e": {}}
    text = json.dumps(answer)
    starts = [text[:end] for end in range(1, len(text) + 1)]
    each = "Promise.all(given.map((text) => m.outputOf({}).parsePartialOutput({ text })))"
    partials = [found["partial"] for found in await evaluate("ai-sdk-output", each, starts)]
    assert all(answer["a"].startswith(partial.get("a", "")) for partial in partials)
    assert {"a": "é"} in partials
    assert partials[-1] == answer


async def test_a_prompts_name_alone_never_goes_to_the_gateway():
    result = {
        "settings": {"model": "openai/gpt-4.1"},
        "messages": [{"role": "user", "content": "A"}],
    }
    each = "[{}, {model: 'a/b'}].map((o) => caught(() => m.toAiSdk(given, o).model))"
    refusal, named = await evaluate("ai-sdk", each, result)
    assert ("needs a provider" in refusal, named) == (True, "a/b")


async def test_the_loop_is_bounded(ai_sdk_app, model, publish):
    await publish({**MODELS, "tools": TOOLS})
    model.replies = [[CALLS[0]]]
    with pytest.raises(Failed, match="No output"):
        await ai_sdk_app(name="agent", args={}, api="openai", **DEFAULTS)
    assert len(model.bodies) == 20
