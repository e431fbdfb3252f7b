"""Finds JSON objects in a model's words, and among them a judge's verdict. It can be slow."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, TypedDict

from wsserver.prompt import yaml_tree
from wsserver.prompt.arguments import to_number
from wsserver.prompt.cases.javascript import DECODER, data_of, has_a_key_twice
from wsserver.prompt.problems import BrokenFile, Location

_BRACE = re.compile(r"[{}]")
_COMMENT = re.compile(r"""("(?:[^"\\\n]|\\.)*+"?|(?<![a-zA-Z])'[^'\n]*+'?|://\S*+)|//""")
# promptfoo's YAML takes a colon with no key, or with no value, and ours does not.
_BARE_COLON = re.compile(r"""("(?:[^"\\]|\\.)*+")|(?<=[{,])(\s*+:\s)|:(?=[,}\]\[{])""")
_WORDS = dict.fromkeys(("true", "yes", "pass", "y"), True)
_WORDS |= dict.fromkeys(("false", "no", "fail", "n"), False)
_ASKED_KEYS = ("pass", "score", "reason")
_NO = re.compile(r"^(?:false|no|fail(?:ed|s)?|incorrect)$|'pass\w*': false")
_AFTERTHOUGHT = re.compile(r"""[^{]*?\bpass["']?\s*+[:=]\s*+["']?(?:true|false)""", re.IGNORECASE)
_ANY_PASS = re.compile(r"""\bpass(?:ed)?["'*]{0,2}\s*+[:=][\s"'*]*+(\w+)""", re.IGNORECASE)
_ANY_SCORE = re.compile(r"""\bscore["']\s*+:[\s"']*+([0-9]+(?:\.[0-9]+)?)""", re.IGNORECASE)
_SUPPOSING = re.compile(r"\b(?:if|would|could|cannot)\b[^.\n]{0,200}\Z", re.IGNORECASE)
_CONDITION = re.compile(r"[\s`,]*+(?:only )?(?:if|unless|when|but|however)\b", re.IGNORECASE)
_FAILING = re.compile(
    r"\b(?:fail(?:s|ed)?|correction|(?:not|doesn't) (?:meet|pass|satisfy)|no(?= *+(?:[.,!]|$)))\b",
    re.I | re.M,
)
# What a model writes for a reason when it only repeats the format.
_NO_REASON = re.compile(
    r"<.*>|\W*+(?:string|(?:your |the )?reason(?: here)?|one sentence)?\W*+", re.I
)
_OF_A_FORMAT = re.compile(r"\b(?:format|example|template|structure|schema)\b", re.IGNORECASE)


class Graded(TypedDict):
    # None if the judge gave only a score.
    holds: bool | None
    score: float | None
    reason: str


def objects_in(text: str) -> Iterator[dict[str, Any]]:
    return (found for found, _, _ in _placed_objects(text))


def _placed_objects(text: str) -> Iterator[tuple[dict[str, Any], int, int]]:
    """As promptfoo finds them: whatever YAML can read counts too, even if it is left open."""
    start = text.find("{")
    while start >= 0:
        try:
            found, end = DECODER.raw_decode(text, start)
        except ValueError:
            found, end = _loose_object(text, start)
        if found is not None:
            yield found, start, end
        start = text.find("{", start + 1 if found is None else end)


def _loose_object(text: str, start: int) -> tuple[Any, int]:
    depth, end = 0, len(text)
    for brace in _BRACE.finditer(text, start):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            end = brace.end()
            break
    source = _COMMENT.sub(lambda found: found[1] or "#", text[start:end] + "}" * depth)
    source = _BARE_COLON.sub(lambda found: found[1] or ("~: " if found[2] else ": "), source)
    try:
        tree = yaml_tree.parse(source, Location(""))
    except BrokenFile as broken:
        if broken.problem.message.endswith("is given twice"):
            raise ValueError(f"in what looks like JSON, {broken.problem.message}") from None
        return None, end
    return tree and data_of(tree), end


def verdict_in(reply: str, graded: str) -> Graded | None:
    """A judge that gives none, or two that differ, has decided nothing.

    `graded` is the answer, which may hold a verdict of its own for the judge to quote.
    """
    verdicts: list[Graded] = []
    around, last_end, answer = [], 0, _squeezed(graded)
    for written_keys, start, end in _placed_objects(reply):
        found = {str(key).lower(): value for key, value in written_keys.items()}
        if found.get("pass") is None and found.get("score") is None:
            continue
        # A verdict under another key, or after the object, may contradict what was read.
        others = [str(value).lower() for key, value in found.items() if key not in _ASKED_KEYS]
        is_elsewhere = "pass" not in found and any(map(_NO.search, others))
        if is_elsewhere or len(found) < len(written_keys) or _AFTERTHOUGHT.match(reply, end):
            return None
        holds, score = _WORDS.get(str(found.get("pass")).lower()), None
        with suppress(ValueError):
            score = 0 if found.get("score", "") is None else to_number(found.get("score"))
        is_unread = ("pass" in found and holds is None) or ("score" in found and score is None)
        if is_unread or has_a_key_twice(reply[start:end]):
            return None
        reason, written = str(found.get("reason") or ""), reply[start:end]
        has_words_before = any(map(str.isalnum, reply[:start].replace("```json", "")))
        has_words_after = any(map(str.isalnum, reply[end:]))
        is_format = (reason and _NO_REASON.fullmatch(reason) and has_words_after) or (
            has_words_after and _OF_A_FORMAT.search(reply, max(start - 60, 0), start)
        )
        is_quoted = (has_words_before or has_words_after) and _squeezed(written) in answer
        is_denied = (
            _FAILING.search(reply, 0, start)
            or _FAILING.search(reply, end)
            or _CONDITION.match(reply, end)
        )
        if (holds or (holds is None and score)) and (
            is_denied or _SUPPOSING.search(reply, 0, start)
        ):
            return None
        if is_format or is_quoted or not written.rstrip("` \n").endswith("}"):
            return None
        verdicts.append({"holds": holds, "score": score, "reason": reason[:300]})
        around.append(reply[last_end:start])
        last_end = end
    is_clear = len({(each["holds"], each["score"]) for each in verdicts}) == 1
    if not is_clear or _contradicts(" ".join([*around, reply[last_end:]]), verdicts[0]):
        return None
    return verdicts[0]


def _squeezed(text: str) -> str:
    """A quotation seldom keeps the blanks and the quotes of what it quotes."""
    return re.sub(r"""[\s"'\\]""", "", text).lower()


def _contradicts(text: str, verdict: Graded) -> bool:
    """Another verdict counts even if it is too broken to be read as an object."""
    words = {_WORDS.get(word.lower()) for word in _ANY_PASS.findall(text)}
    scores = {float(number) for number in _ANY_SCORE.findall(text)}
    return bool(words - {None, verdict["holds"]} or scores - {verdict["score"]})
