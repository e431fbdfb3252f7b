"""Matches regular expressions and JSON Schemas, and finds JSON in text. It is a process of its own.

Each can take for ever, and no thread can be stopped, so this process ends itself instead.
It reads a line of JSON for each question, and writes one for each answer.
"""

import faulthandler
import json
import re
import sys
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from wsserver.evaluation.json_in_text import objects_in, verdict_in
from wsserver.prompt.cases.formats import FORMATS, has_format
from wsserver.prompt.cases.javascript import NOT_JSON, parsed
from wsserver.prompt.cases.schemas import for_python
from wsserver.prompt.settings.validation import for_validation


def answer(kind: str, rule: Any, text: str) -> Any:
    """For a judge's reply, its verdict. Otherwise how the text does not fit, or None if it does."""
    if kind == "verdict":
        return verdict_in(text, graded=rule)
    if kind == "regex":
        return None if re.search(rule, text) else ""
    if kind == "output":
        return _unlike_output(rule, parsed(text))
    mismatch = ""
    for value in objects_in(text) if kind == "contains-json" else _whole(text):
        if rule is None or not (mismatch := _mismatch(json.dumps(rule), value)):
            return None
    return mismatch


def _unlike_output(schema: Any, value: Any) -> str | None:
    """As the frameworks check it, with `format` as only a hint."""
    from jsonschema import Draft202012Validator
    from referencing import Registry

    if value is NOT_JSON:
        return "it is not JSON"
    validator = Draft202012Validator(for_validation(schema), registry=Registry())
    error = next(validator.iter_errors(value), None)
    return f"at {error.json_path}, {error.message}"[:300] if error else None


def _whole(text: str) -> Iterator[Any]:
    if (value := parsed(text)) is not NOT_JSON:
        yield value


def _mismatch(schema: str, value: Any) -> str:
    from jsonschema.exceptions import best_match

    error = best_match(_validator(schema).iter_errors(value))
    return f"at {error.json_path}, {error.message}"[:300] if error else ""


@lru_cache(maxsize=64)
def _validator(written: str) -> Any:
    from jsonschema import Draft7Validator, FormatChecker, validators
    from referencing import Registry

    schema, formats = for_python(json.loads(written)), FormatChecker(formats=())
    Draft7Validator.check_schema(schema)
    for name in FORMATS:
        formats.checks(name)(lambda value, name=name: has_format(value, name))
    # Unlike draft 7's own validator, and like Ajv, this one reads the keys beside a `$ref`.
    kind = validators.create(Draft7Validator.META_SCHEMA, Draft7Validator.VALIDATORS)
    # An empty registry, so that a `$ref` is never fetched.
    return kind(schema, registry=Registry(), format_checker=formats)


def main() -> None:
    for line in sys.stdin:
        kind, rule, text, seconds = json.loads(line)
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            reply = {"answer": answer(kind, rule, text)}
        except ImportError:
            reply = {"error": "a schema needs the package jsonschema, of wsserver's extra 'models'"}
        except RecursionError:
            reply = {"error": "the JSON is nested too deeply"}
        except Exception as error:
            reason = str(error).partition("\n")[0][:300]
            is_of_schema = rule and kind != "verdict"
            reply = {"error": f"the schema cannot be used: {reason}" if is_of_schema else reason}
        faulthandler.cancel_dump_traceback_later()
        # JSON can escape half of a surrogate pair, which no reply can carry.
        sys.stdout.buffer.write(json.dumps(reply, ensure_ascii=False).encode(errors="replace"))
        print(flush=True)


if __name__ == "__main__":
    main()
