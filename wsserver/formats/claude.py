"""Claude Code's commands and skills."""

import re

from wsserver.formats import front_matter
from wsserver.formats.translation import Translation

RELATIVE_LINK = re.compile(r"\]\((?![\w+-]++:|[#/])[^()\s]{1,200}\.\w{1,8}\)")
_LEFT_AS_TEXT = {
    re.compile(r"(?<!\w)!`[^`\n]++`|^```!", re.MULTILINE): "no shell command is ever run",
    re.compile(r"(?<!\S)@[\w~-]*+[./][\w./-]++"): "no file is ever read",
    RELATIVE_LINK: "the file that it links to is not served",
    re.compile(r"\$\{CLAUDE_\w++\}"): "only Claude Code knows it",
    re.compile(r"\$\d(?!\d|[.,]\d)|\$ARGUMENTS\[\d++\]"): (
        "positions have counted from both 0 and 1, so use $ARGUMENTS"
    ),
}


def translate(text: str, file: str) -> Translation:
    front, translation = front_matter.read(text, file), Translation(file)
    front.describe(translation)
    hint = front.take_text("argument-hint")
    listed = front.fields.get("arguments")
    names = listed.data() if listed else []
    names = names.split() if isinstance(names, str) else names if isinstance(names, list) else []
    named = [name for name in names[:100] if isinstance(name, str) and name.isidentifier()]
    translation.config = front.rest()
    for pattern, why in _LEFT_AS_TEXT.items():
        translation.warn_of(pattern, front.body, front.body_line, why)

    placeholder = re.compile("|".join([r"\$ARGUMENTS(?!\[\d+\])", *(rf"\${n}\b" for n in named)]))
    for found in translation.placeholders(placeholder, front.body.strip("\n")):
        if found[0] == "$ARGUMENTS":
            translation.whole_input(hint)
        else:
            translation.variable(found[0], found[0][1:], required=False)
    if not translation.arguments:
        translation.append_input("ARGUMENTS: ", hint)
    return translation
