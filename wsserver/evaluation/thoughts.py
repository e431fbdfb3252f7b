"""Reasoning in a reply's text. Some stays there, since a prompt may have asked for it."""

import re

OPENING, CLOSING = "<think>", "</think>"
# Those that models write unasked, by their openings. With those of Gemma, OpenThinker, Magistral,
# Command, Apertus and gpt-oss.
CLOSINGS = {
    OPENING: CLOSING,
    "<thought>": "</thought>",
    "<|channel>thought": "<channel|>",
    "<|begin_of_thought|>": "<|end_of_thought|>",
    "[THINK]": "[/THINK]",
    "<|START_THINKING|>": "<|END_THINKING|>",
    "<|inner_prefix|>": "<|inner_suffix|>",
    "<|channel|>analysis": "<|channel|>final<|message|>",
}
_KNOWN = "|".join(
    rf"({re.escape(opening)}).*?(?:{re.escape(closing)}|\Z)"
    for opening, closing in CLOSINGS.items()
)
_THOUGHT = re.compile(
    # After an answer has begun, `<reason>` is as likely to be one of its fields.
    r"(?:\A\W{0,20}?[<◁](?=(?:\w{1,20}:)?reason)|[<◁\[](?!(?:\w{1,20}:)?reason))"
    r"((?:\w{1,20}:)?(?:think|reason|thought|scratchpad)\w{0,20}+)[>▷\]]"
    r".*?(?:[<◁\[]/\1[>▷\]]|\Z)"
    # A model's special tokens, by any name.
    r"|<(\|\w{0,20}?(?:think|reason|thought)\w{0,20}+\|)>.*?(?:<\|[\w/]{1,40}\|>|\Z)"
    # The rest of reasoning that spoke of its own closing tag.
    rf"|\A(?:(?!{OPENING}).)*?({CLOSING})|{_KNOWN}",
    re.I | re.S,
)


def tag_of_thought(text: str, *, at_start: bool = False) -> str | None:
    found = _THOUGHT.match(text.lstrip()) if at_start else _THOUGHT.search(text)
    return found[found.lastindex or 0].strip("</>") if found else None


def without_thoughts(text: str) -> str:
    return _THOUGHT.sub("", text).strip()
