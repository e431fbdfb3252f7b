"""What someone meant who wrote a variable in a way that Jinja does not read as one."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import islice

from wsserver.prompt.problems import Fix, Location, Problem, nearest

_WORD = r"[^\W\d]\w*+"
_WORDS = rf"{_WORD}(?:(?:[ \t]++|-)\w++){{0,7}}+"
# `{{ customer name }}`, `{{ customer-name | upper }}`, `{{ $name }}`, or `{{ name }` for short.
_PRINTED = re.compile(
    rf"\{{\{{ *+(?P<sign>[$@]?)(?P<words>{_WORDS}) *+"
    r"(?P<filters>\|[^{}\n]{0,200}+)?(?P<end>\}\}?)"
)
# Each is compared with every argument.
_MOST_TRIED = 50
_OPERATORS = {"and", "or", "not", "in", "is", "if", "else"}
# Only the last two are wanted. The others are matched so that those are not sought inside them.
_IN_A_BODY = re.compile(
    r"\{%[-+]?\s*+raw\s*+-?%\}.*?(?:endraw|\Z)|```.*?(?:```|\Z)|`[^`\n]*+`|\{%.*?(?:%\}|\Z)"
    r"|(?P<printed>\{\{.*?(?:\}\}|\Z))"
    rf"|(?<![\w\\^}}])(?P<single>\$?\{{ ?(?P<words>{_WORDS}) ?\}}\}}?)",
    re.DOTALL,
)


def asked(fix: Fix) -> str:
    """The end of a message."""
    return f"did you mean '{fix.new}'?"


def is_one_word(fix: Fix) -> bool:
    found = _PRINTED.match(fix.old)
    return bool(found and found["words"].isidentifier())


def for_syntax_error(line: str) -> Fix | None:
    for found in _PRINTED.finditer(line):
        words = found["words"].split()
        has_blanks = len(words) > 1 and not _OPERATORS.intersection(words)
        if has_blanks or found["sign"] or found["end"] == "}":
            return _as_one_name(found, ())
    return None


def for_undeclared(name: str, line: str, known: Collection[str]) -> Fix | None:
    for found in islice(_PRINTED.finditer(line), _MOST_TRIED):
        words = re.split(r"[ \t-]+", found["words"])
        if name not in words:
            continue
        is_known = _name_for(found["words"], known) in known
        if is_known or (_is_hyphenated(found["words"]) and not set(words) & set(known)):
            return _as_one_name(found, known)
    return None


def in_text(body: str, start: Location, known: Mapping[str, str]) -> Iterator[Problem]:
    """Of a body that compiles. `known` has the type of each argument."""
    line, counted = start.line, 0
    for found in islice(filter(_may_be_a_slip, _IN_A_BODY.finditer(body)), _MOST_TRIED):
        if found["single"]:
            name = _name_for(found["words"], known)
            if name not in known and not found["words"].isidentifier():
                continue
            fix, effect = Fix(found[0], f"{{{{ {name} }}}}"), "goes to the model as it is"
        elif (printed := _PRINTED.fullmatch(found[0])) and _is_hyphenated(printed["words"]):
            if {*map(known.get, printed["words"].split("-"))} & {"integer", "number"}:
                continue
            fix, effect = _as_one_name(printed, known), "subtracts"
        else:
            continue
        line, counted = line + body.count("\n", counted, found.start()), found.start()
        yield Location(start.file, line).warning(f"'{fix.old}' {effect}; {asked(fix)}", fix)


def _may_be_a_slip(found: re.Match[str]) -> bool:
    return bool(found["single"] or "-" in (found["printed"] or ""))


def _is_hyphenated(words: str) -> bool:
    return bool(re.fullmatch(rf"{_WORD}(?:-{_WORD})++", words))


def _name_for(words: str, known: Collection[str]) -> str:
    if words in known:
        return words
    name = words if words.isidentifier() else re.sub(r"[ \t-]+", "_", words).lower()
    return nearest(name.lower(), known, cutoff=0.8) or name


def _as_one_name(found: re.Match[str], known: Collection[str]) -> Fix:
    filters = f" {found['filters'].rstrip()}" if found["filters"] else ""
    return Fix(found[0], f"{{{{ {_name_for(found['words'], known)}{filters} }}}}")
