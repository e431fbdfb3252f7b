"""Takes the providers' secrets out of what a provider says."""

import os
import re
from functools import cache

HIDDEN = "(hidden)"
# A shorter key is a local server's stand-in, such as "ollama", which an answer may well hold.
MIN_KEY_LENGTH = 16
_VARIABLE = re.compile(r"(?:OPENAI|ANTHROPIC)_\w*(KEY|TOKEN|SECRET|HEADERS|URL)")
_BASIC = re.compile(r"(?<=Basic )(?![a-z]+\b)[A-Za-z0-9+/]{4,}=*")


def _variables() -> list[tuple[str, str]]:
    """The last word of each one's name, and its value."""
    return [
        (found[1], value.strip())
        for name, value in os.environ.items()
        if (found := _VARIABLE.fullmatch(name)) and value.strip()
    ]


def without_secrets(error: str) -> str:
    for kind, value in _variables():
        # A URL may hold a password, and a list of headers a key.
        parts = re.findall(r"[\w.~+=-]{8,}", value) if kind != "KEY" else []
        for secret in (value, *parts):
            # A stand-in such as "x" is also a part of ordinary words.
            edge = r"\b" * (len(secret) < 8 and secret.isalnum())
            error = re.sub(edge + re.escape(secret) + edge, HIDDEN, error)
        if kind != "URL" and len(value) >= MIN_KEY_LENGTH:
            # Providers quote the ends of a key, with stars or dots between.
            ends = rf"{re.escape(value[:8])}[\w*.-]*|[*.]{{3,80}}{re.escape(value[-4:])}"
            error = re.sub(ends, HIDDEN, error)
    # The password of a URL is sent in base64.
    return _BASIC.sub(HIDDEN, error)


class AnswerRedactor:
    """Some gateways give their errors as an answer, and quote the key in it."""

    def __init__(self) -> None:
        self._keys = [
            value
            for kind, value in _variables()
            if kind in ("KEY", "TOKEN", "SECRET") and len(value) >= MIN_KEY_LENGTH
        ]
        # The end of the text so far, if the next piece could make a key of it.
        self.held = ""
        self.has_hidden = False

    def hidden(self, whole: str) -> str:
        """For a text that comes at once. It may be JSON, which can escape a key's characters."""
        for key in self._keys:
            whole, count = _in_any_spelling(key).subn(HIDDEN, whole)
            self.has_hidden |= count > 0
        return whole

    def passed(self, piece: str) -> str:
        """What can be shown now. After the last piece, `held` is the rest."""
        text = self.held + piece
        for key in self._keys:
            self.has_hidden |= key in text
            text = text.replace(key, HIDDEN)
        cut = min((_start_of(key, text) for key in self._keys), default=len(text))
        self.held = text[cut:]
        return text[:cut]


@cache
def _in_any_spelling(key: str) -> re.Pattern[str]:
    return re.compile("".join(rf"(?:\\?{re.escape(c)}|\\u(?i:{ord(c):04x}))" for c in key))


def _start_of(key: str, text: str) -> int:
    """Where the text's end is the key's beginning, or else its length."""
    at = text.find(key[0], max(len(text) - len(key), 0))
    while at >= 0 and not key.startswith(text[at:]):
        at = text.find(key[0], at + 1)
    return at if at >= 0 else len(text)
