"""Judges a model's calls to tools."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from wsserver.evaluation.answers import ToolCall, object_in
from wsserver.evaluation.judging import Finding, Judged, Undecided
from wsserver.evaluation.matcher import Matcher
from wsserver.prompt.cases.javascript import NOT_JSON, has_a_key_twice, is_same, parsed
from wsserver.prompt.cases.model import PROVIDERS, Assertion
from wsserver.prompt.problems import did_you_mean
from wsserver.prompt.requests.merging import merged

_NO_ARGUMENTS = {"type": "object", "additionalProperties": False}
_TYPES: dict[str, type | tuple[type, ...]] = {
    "string": str,
    "integer": (int, float),
    "number": (int, float),
    "boolean": bool,
    "array": list,
    "object": dict,
}
_LABEL = r"(?:name|tool|function|action|command|call)"
# How models write a call when the server does not read it. NAME stands for the tool's.
_WRITTEN_CALLS = (
    # After a marker, or any special token. DeepSeek's have a full-width bar.
    r"(?:\[TOOL_CALLS\]|<function=|functions\.|[|\uff5c]>|\[(?i:call(?:ing)?) )\s*+NAME\b",
    # `Action: NAME`, `"tool": "NAME"` or `<name>NAME`, unless a sentence goes on from there.
    rf"""(?i:{_LABEL})["'*]{{0,2}}\s*+[:=>][\s"'*`\[]*+NAME\b(?! (?!with\b)[a-z]++\b(?![=:]))""",
    r"<NAME[\s/>]",
    # Before its arguments. `NAME(s)` is a plural.
    r"""\bNAME(?:\((?!e?s\))|["']?:?\s*+\{)""",
)
_NAME_KEY = re.compile(r'"name"\s*+:')
_CALL_IN_TEXT = re.compile(r'"(?:tool_calls|tool_use|function_call|functionCall)"|\[\s*+\{')


def tools_in(settings: Mapping[str, Any], model: str | None = None) -> dict[str, Any]:
    """The schema of each one's arguments, by name. With no model, those of any provider."""
    tools: dict[str, Any] = {}
    for provider in [model.partition(":")[0]] if model else PROVIDERS:
        listed = merged(settings, provider).get("tools")
        for tool in listed if isinstance(listed, list) else ():
            match tool.get("function", tool) if isinstance(tool, dict) else None:
                case {"name": str(name), **rest}:
                    is_built_in = rest.get("type", "function") not in ("function", "custom")
                    schema = rest.get("parameters", rest.get("input_schema"))
                    tools[name] = (
                        None if is_built_in else _NO_ARGUMENTS if schema is None else schema
                    )
    return tools


def why_never_called(call: Mapping[str, Any], tools: Mapping[str, Any]) -> str | None:
    """If the call names a tool, or an argument, that the prompt does not have."""
    if (name := call["name"]) not in tools:
        return f"the prompt's config has no tool '{name[:100]}'{did_you_mean(name, tools)}"
    match tools[name]:
        case {"properties": dict(known)}:
            for key, value in (call.get("args") or {}).items():
                if key not in known:
                    hint = did_you_mean(key, known)
                    return f"the tool '{name}' has no argument '{key[:100]}'{hint}"
                schema = known[key] if isinstance(known[key], dict) else {}
                kind, choices = schema.get("type"), schema.get("enum")
                if isinstance(choices, list) and not any(
                    is_same(value, e, in_part=True) for e in choices
                ):
                    return f"the argument '{key}' of the tool '{name}' has no such choice"
                if isinstance(kind, str) and not isinstance(value, _TYPES.get(kind, object)):
                    return f"the argument '{key}' of the tool '{name}' is of type {kind}"
    return None


def _check_could_be_seen(names: Iterable[str], answer: Judged) -> None:
    """For `not-`: under a name that the prompt does not have, a call would be missed."""
    tools = answer.tools or {}
    for name in (name for name in names if name not in tools):
        raise Undecided(why_never_called({"name": name}, tools))
    for call in (call for call in answer.calls if call.name not in tools):
        raise Undecided(f"it called '{call.name[:100]}', which is none of the prompt's tools")


def _check_has_one_meaning(call: ToolCall) -> None:
    if has_a_key_twice(call.arguments):
        raise Undecided(f"the arguments of a call to '{call.name[:100]}' have a key twice")


def _coerced(value: Any) -> Any:
    """As a lenient app reads it, to which "7" is 7 and "True" is true."""
    if isinstance(value, dict):
        return {key: _coerced(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_coerced, value)]
    if not isinstance(value, str):
        return value
    data = parsed(value.lower() if value.isalpha() else value)
    return value if data is NOT_JSON else _coerced(data)


def called(assertion: Assertion, answer: Judged) -> Finding:
    wanted, is_unreadable = assertion.value, False
    for call in (each for each in answer.calls if each.name == wanted["name"]):
        _check_has_one_meaning(call)
        arguments = object_in(call.arguments.strip() or "{}")
        if arguments is None:
            is_unreadable = True
            continue
        if not wanted.get("args") or is_same(wanted["args"], arguments, in_part=True):
            return Finding(True)
        if assertion.is_negated and is_same(
            _coerced(wanted["args"]), _coerced(arguments), in_part=True
        ):
            raise Undecided(f"it called '{call.name}' with those values, as another type")
    if is_unreadable:
        raise Undecided(f"the arguments of a call to '{wanted['name']}' are not a JSON object")
    if assertion.is_negated and (reason := why_never_called(wanted, answer.tools or {})):
        raise Undecided(reason)
    if assertion.is_negated:
        _check_could_be_seen([], answer)
        check_none_is_text([wanted["name"]], answer)
    made = ", ".join(f"{each.name} {each.arguments[:100]}" for each in answer.calls[:5])
    return Finding(False, f"it called {made or 'no tool'}")


def check_none_is_text(names: Iterable[str], answer: Judged) -> None:
    # What it did call, it may also speak of.
    said, made = answer.earlier_text + answer.text, {call.name for call in answer.calls}
    if any(_writes_a_call(said, name) for name in names if name not in made):
        raise Undecided("the answer writes the call as text; check that the server can call tools")


def _writes_a_call(text: str, name: str) -> bool:
    return any(re.search(form.replace("NAME", re.escape(name)), text) for form in _WRITTEN_CALLS)


def f1_of(assertion: Assertion, answer: Judged) -> Finding:
    if _NAME_KEY.search(answer.text) and _CALL_IN_TEXT.search(answer.text):
        raise Undecided("the answer has JSON that promptfoo may take for a call to a tool")
    wanted, made = set(assertion.value), {each.name for each in answer.calls}
    if assertion.is_negated and answer.tools:
        _check_could_be_seen(sorted(wanted), answer)
    if assertion.is_negated:
        check_none_is_text(wanted, answer)
    score = 0.0
    if shared := len(wanted & made):
        # In promptfoo's steps, so that a score at the threshold is rounded the same way.
        precision, recall = shared / len(made), shared / len(wanted)
        score = 2 * precision * recall / (precision + recall)
    least = 1 if assertion.threshold is None else assertion.threshold
    detail = f"the score is {score:.2f}, as it called {', '.join(sorted(made))[:300] or 'no tool'}"
    return Finding(score >= least, detail, score)


async def are_valid(assertion: Assertion, answer: Judged, matcher: Matcher) -> Finding:
    if not answer.calls:
        return Finding(False, "it called no tool")
    if not answer.tools:
        # It fails with `not-` too.
        return Finding(assertion.is_negated, "the prompt's config has no tools")
    for call in answer.calls:
        if call.name not in answer.tools:
            return Finding(False, f"the prompt's config has no tool '{call.name[:100]}'")
        if (schema := answer.tools[call.name]) is None:
            raise Undecided(f"'{call.name}' is the provider's own tool, and has no schema here")
        _check_has_one_meaning(call)
        if (mismatch := await matcher.ask("is-json", schema, call.arguments)) is not None:
            return Finding(False, f"in the call to '{call.name}', {mismatch or 'there is no JSON'}")
    return Finding(True)
