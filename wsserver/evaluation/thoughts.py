"""Reasoning that stays in a reply's text, since a prompt may have asked for it. It is no answer."""

import re

_THOUGHT = re.compile(
    # After an answer has begun, `<reason>` is as likely to be one of its fields.
    r"(?:\A\W{0,20}?[<◁](?=(?:\w{1,20}:)?reason)|[<◁\[](?!(?:\w{1,20}:)?reason))"
    r"((?:\w{1,20}:)?(?:think|reason|thought|scratchpad)\w{0,20}+)[>▷\]]"
    r".*?(?:[<◁\[]/\1[>▷\]]|\Z)"
    # A model's special tokens, by any name.
    r"|<(\|\w{0,20}?(?:think|reason|thought)\w{0,20}+\|)>.*?(?:<\|[\w/]{1,40}\|>|\Z)"
    # The rest of reasoning that spoke of its own closing tag.
    r"|\A(?:(?!<think>).)*?</(think)>",
    re.I | re.S,
)


def tag_of_thought(text: str, *, at_start: bool = False) -> str | None:
    found = _THOUGHT.match(text.lstrip()) if at_start else _THOUGHT.search(text)
    return found[found.lastindex or 0] if found else None


def without_thoughts(text: str) -> str:
    return _THOUGHT.sub("", text).strip()
