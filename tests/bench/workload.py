"""The call that every server is asked: `code-review`, with code that differs each time.

Peers import this in environments of their own, so it needs only the standard library.
"""

import json

_LINE = 'total = sum(price * count for price, count in cart)  # "net"\n'
MODERN_META = (
    '"_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28",'
    '"io.modelcontextprotocol/clientCapabilities":{}},'
)
# For a render in the app's own process. Langfuse's templates have only slots.
SUMMARY = "Summarize the main points of this text in at most {{max_length}} sentences.\n\n{{text}}"
SUMMARY_ARGUMENTS = {"max_length": 3, "text": "An article of about a kilobyte. " * 32}


def review(code, language, focus="all aspects"):
    """The starter prompt as a peer's author would write it: one f-string, and no checks."""
    return (
        f"Review this {language} code, with a focus on {focus}.\n\n```{language}\n{code}\n```\n\n"
        "Give specific feedback, quoting the lines you mean, on:\n\n"
        "1. Bugs, and the inputs that would trigger them\n2. Style and readability\n"
        "3. Best practices"
    )


class Workload:
    def __init__(self, size=1024, modern=False):
        code = _LINE * max(size // len(_LINE), 1) + "# call %d"
        arguments = json.dumps({"code": code, "language": "python"}, separators=(",", ":"))
        self._request = (
            '{"jsonrpc":"2.0","id":%d,"method":"prompts/get","params":{'
            f'{MODERN_META * modern}"name":"code-review","arguments":{arguments}}}}}'
        ).encode()
        self._code = code
        self._text = review(code, "python")

    def request(self, number):
        return self._request % (number, number)

    def is_right(self, reply):
        if "params" in reply:  # from the echo server
            return reply["params"]["arguments"]["code"] == self._code % reply["id"]
        return reply["result"]["messages"][0]["content"]["text"] == self._text % reply["id"]
