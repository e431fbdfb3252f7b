"""Records what a release answers, as JSON, and compares today's answers with that."""

import inspect
import json
import re
import warnings
from pathlib import Path

import wsserver

STORED = Path(__file__).parent


def plain(value):
    """Any value of the public API, as JSON data."""
    match value:
        case None | str() | int() | float():
            return value
        case bytes():
            return value.hex()
        case dict():
            return {key: plain(each) for key, each in value.items()}
        case list() | tuple():
            return [*map(plain, value)]
    public = [kind for kind in type(value).__mro__ if kind.__name__ in wsserver.__all__]
    if isinstance(value, wsserver.WsserverError):
        # An object, so that a later release may raise a subclass.
        kinds = {kind.__name__: True for kind in public}
        return {"raises": kinds, "code": value.code, "data": value.data or {}}
    fields = {name: plain(getattr(value, name)) for name in inspect.signature(public[0]).parameters}
    if isinstance(value, wsserver.Result):
        # As text, so that an added key counts as a change.
        fields |= {"config": json.dumps(value.config, sort_keys=True), "text": value.text}
    return fields


async def ask(target, call):
    """The answer of a client, a replica or a registry to a recorded call."""
    # A result's `ignored` and `missing` say the same as its warnings.
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        try:
            answer = getattr(target, call["method"])(*call["arguments"], **call["keywords"])
            return plain(await answer if inspect.isawaitable(answer) else answer)
        except wsserver.WsserverError as error:
            return plain(error)


async def assert_same_answers(target, calls, changed=()):
    def named(call):
        return " ".join(map(str, [call["method"], *call["arguments"], *call["keywords"].values()]))

    today = {named(call): await ask(target, call) for call in calls}
    assert_keeps(today, {named(call): call["answer"] for call in calls}, changed)


def assert_keeps(today, recorded, changed=()):
    """`today` has all that `recorded` has. Its objects may have more keys, at any depth.

    `changed` has regular expressions for the paths that were changed on purpose.
    """
    assert recorded
    losses = [
        f"{path} {loss}"
        for path, loss in _losses(today, recorded, "")
        if not any(re.fullmatch(pattern, path) for pattern in changed)
    ]
    assert not losses, "\n".join(losses)


def _losses(today, recorded, path):
    if path.endswith("/problems") and isinstance(today, list):
        # A file can get a new warning, which stops nothing. It cannot get a new error.
        today = [each for each in today if each in recorded or each["severity"] != "warning"]
    if path.endswith("/required") and isinstance(recorded, list):
        # A parameter can become optional. None can become required.
        recorded = [name for name in recorded if name in today]
    if isinstance(today, dict) and isinstance(recorded, dict):
        for key, value in recorded.items():
            if key in today:
                yield from _losses(today[key], value, f"{path}/{key}")
            else:
                yield f"{path}/{key}", "is gone"
    elif isinstance(today, list) and isinstance(recorded, list) and len(today) == len(recorded):
        for index, pair in enumerate(zip(today, recorded, strict=True)):
            yield from _losses(*pair, f"{path}/{index}")
    elif today != recorded:
        yield path, f"was {recorded!r}, and is {today!r}"


def recorded(pattern):
    """The matching fixtures of every release."""
    found = sorted(STORED.glob(f"release-*/{pattern}"))
    found = [path for path in found if not path.name.endswith(".answers.json")]
    assert found, pattern
    return found


def fixture_id(path):
    return path.relative_to(STORED).as_posix()


def answers_file(fixture):
    return fixture.with_suffix(".answers.json")


def answers_of(fixture):
    return json.loads(answers_file(fixture).read_bytes())


def save(path, data):
    """As JSON with a line for each answer."""

    def lines(value, depth):
        if not (depth and value and isinstance(value, dict | list)):
            return json.dumps(value, separators=(",", ":"))
        if isinstance(value, list):
            return "[\n" + ",\n".join(lines(each, depth - 1) for each in value) + "\n]"
        pairs = (f"{json.dumps(key)}: {lines(each, depth - 1)}" for key, each in value.items())
        return "{\n" + ",\n".join(pairs) + "\n}"

    path.write_text(lines(data, 2) + "\n")
