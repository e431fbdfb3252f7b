"""Writes a prompt with cases."""

import json

MODELS = ["openai:a", "anthropic:b"]


def with_tests(tests, body="{{ q }}", **more):
    written = tests if isinstance(tests, str) else json.dumps(tests)
    others = "".join(f"{key}: {json.dumps(value)}\n" for key, value in more.items())
    return f"---\ndescription: D\ntests: {written}\n{others}---\n{body}"


def echo(text, *assertions):
    return {"provider": "echo", "vars": {"q": text}, "assert": assertions}
