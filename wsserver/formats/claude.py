"""Claude Code's commands and skills."""

import re
from typing import NamedTuple

from wsserver.formats import front_matter
from wsserver.formats.translation import INPUT, Translation
from wsserver.prompt.yaml_tree import Node

MAX_NAMES = 100
RELATIVE_LINK = re.compile(r"\]\((?![\w+-]++:|[#/])[^()\s]{1,200}\.\w{1,8}\)")
# One backslash escapes a placeholder, and two do not.
_ESCAPE = r"(?<!\\)\\"
_LEFT_AS_TEXT = {
    re.compile(r"(?<!\w)!`[^`\n]++`|^```!", re.MULTILINE): "no shell command is ever run",
    re.compile(r"(?<!\S)@[\w~-]*+[./][\w./-]++"): "no file is ever read",
    RELATIVE_LINK: "the file that it links to is not served",
    re.compile(r"\$\{CLAUDE_\w++\}"): "only Claude Code knows it",
    re.compile(rf"(?<!{_ESCAPE})\$\d(?!\d|[.,]\d)"): (
        "positions have counted from both 0 and 1, so use $ARGUMENTS[N], which counts from 0"
    ),
}
_QUOTES_ARE_TEXT = (
    "the input is split at every blank, even between quotes; "
    "to pass several words as one, name it under 'arguments'"
)


class _Values(NamedTuple):
    """Template expressions for what is typed after a command."""

    named: dict[str, str]
    whole: str
    words: str


def translate(text: str, file: str) -> Translation:
    front, translation = front_matter.read(text, file), Translation(file)
    front.describe(translation)
    listed, hint = front.fields.get("arguments"), front.take_text("argument-hint")
    translation.config = front.rest()
    for pattern, why in _LEFT_AS_TEXT.items():
        translation.warn_of(pattern, front.body, front.body_line, why)

    names = _names(listed)
    placeholder = _placeholder(names)
    used = [found for found in placeholder.finditer(front.body) if not found["escaped"]]
    translation.line = listed.location.line if listed else 1
    _declare(names, used, hint, translation)
    values = _values(names, translation)
    for found in translation.placeholders(placeholder, front.start_body(translation)):
        if found["escaped"]:
            translation.text("$")
        elif found["name"]:
            translation.syntax(f"{{{{ {values.named[found['name']]} }}}}")
        elif found["index"]:
            translation.warn(translation.line, f"for '{found[0]}', {_QUOTES_ARE_TEXT}")
            word = f"{values.words}[{int(found['index'])}]"
            translation.syntax(f'{{{{ {word} | default("{found[0]}") }}}}')
        else:
            translation.syntax(f"{{{{ {values.whole} }}}}")
    # Claude Code appends the input if it replaced no placeholder.
    if all(found["index"] for found in used):
        condition = values.whole
        if used:
            condition += f" and not {values.words}[{min(int(found['index']) for found in used)}]"
        translation.append_if(condition, f"ARGUMENTS: {{{{ {values.whole} }}}}")
    return translation


def _names(listed: Node | None) -> list[str]:
    """In the order of the words that they take."""
    if listed is None or listed.is_null or isinstance(listed.value, dict):
        return []
    if isinstance(listed.value, str):
        names = listed.value.split()
    else:
        names = [item.value for item in listed.value if isinstance(item.value, str)]
    # A number would clash with `$1`.
    return [*dict.fromkeys(n for n in names if n.strip() and not n.isdecimal())][:MAX_NAMES]


def _placeholder(names: list[str]) -> re.Pattern[str]:
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True))) or "(?!)"
    # ASCII, so that a name ends where text in a script without blanks goes on.
    name = rf"(?:{longest_first})(?![\w\[])"
    return re.compile(
        rf"(?P<escaped>{_ESCAPE}\$(?=\d|ARGUMENTS|{name}))"
        rf"|\$(?:ARGUMENTS\[(?P<index>\d{{1,6}})\]|(?P<whole>ARGUMENTS)|(?P<name>{name}))",
        re.ASCII,
    )


def _declare(
    names: list[str], used: list[re.Match[str]], hint: str | None, translation: Translation
) -> None:
    """The names in their order, since hosts pass words by position, and then `input`."""
    if names:
        hint = "Any further words"
    # In order of use first: where two want one name, the one that is used earlier gets it.
    for found in used:
        if not found["name"]:
            translation.declare_input(hint)
        elif found["name"].isidentifier():
            translation.declare(found[0], found["name"], required=False)
    if not used:
        translation.declare_input(hint)
    translation.keep_names(names)
    for name in names:
        translation.declare(f"${name}", name, required=False)
    order, declared = [*(f"${name}" for name in names), INPUT], translation.arguments
    translation.arguments = {key: declared[key] for key in order if key in declared}


def _values(names: list[str], translation: Translation) -> _Values:
    """Where there are both names and `input`, this writes the lines that join them."""
    named = {name: translation.arguments[f"${name}"].name for name in names}
    if INPUT not in translation.arguments:
        return _Values(named, whole="", words="")
    given = translation.arguments[INPUT].name
    if not names:
        return _Values({}, given, f"{given}.split()")

    # A host puts in `input` only what follows the named words. A program may put all of them there.
    listed = f"[{', '.join(named.values())}]"
    first, rest, whole, words = map(translation.free_name, ("first", "rest", "whole", "words"))
    repeats_first = f'({given} ~ " ").startswith({first} ~ " ")'
    for name, value in {
        first: f'{listed} | select | join(" ")',
        rest: f"{given}[{first} | length + 1:] if {repeats_first} else {given}",
        whole: f'[{first}, {rest}] | select | join(" ")',
        words: f"({listed} if {first} else []) + {rest}.split()",
    }.items():
        translation.syntax(f"{{% set {name} = {value} %}}\n")
    return _Values({name: f"{words}[{at}]" for at, name in enumerate(names)}, whole, words)
