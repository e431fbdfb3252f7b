"""An export of Langfuse's prompts."""

import re
import unicodedata
from typing import Any

import orjson

from wsserver.formats.records import Names, Record
from wsserver.formats.translation import Translation
from wsserver.prompt.names import LATEST, PRODUCTION, is_label
from wsserver.prompt.problems import BrokenFile, Location, Problem

_Entry = dict[str, Any]

# Langfuse's Python SDK fills in whatever stands between the braces, if it is given a value for it.
_TAG = re.compile(r"\{\{([^{}]*+)\}\}")
_JINJA_TAG = re.compile(r"\{%[^{}\n]{0,80}%\}")
# Providers take `system` for `developer`, which would need language level 2.
_ROLES = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("assistant", "model", "ai"), "assistant"),
}
_EXPORT_ALL = "export again, and choose 'All versions'"
ON_VALUES = (
    "a variable that is left out is empty here, where Langfuse's Python SDK leaves its {{name}}; "
    "and a value that is not text prints as JSON"
)
_INCLUDE = re.compile(r"@@@langfusePrompt:name=([^|\n]{1,255})\|(label|version)=([^|@\n]{1,64})@@@")
# As in Langfuse.
MAX_INCLUDE_DEPTH = 5


def records(text: str, file: str, max_length: int) -> list[Record]:
    """Every version, in order for each prompt. Raises BrokenFile."""
    entries = _entries(text, file)
    includes = _Includes(entries, max_length)
    claims = Names()
    names = {
        written: claims.claim(written) for written in dict.fromkeys(e["name"] for e in entries)
    }
    is_one_version_each = len(names) == len(entries)
    found = []
    for entry in sorted(entries, key=lambda entry: (entry["name"], entry["version"])):
        name, origin = names[entry["name"]], f"{entry['name']} version {entry['version']}"
        notes = [f"'{entry['name']}' cannot be its name here"] * (name != entry["name"])
        outcome: Translation | Problem
        try:
            outcome = _translate(entry, Location(origin), includes)
        except BrokenFile as broken:
            outcome = broken.problem
        labels = [_label(label, notes) for label in entry["labels"] if label != LATEST]
        if is_one_version_each and entry["version"] > 1 and PRODUCTION not in labels:
            notes.append(
                f"the export has only version {entry['version']}, which is not labelled "
                f"{PRODUCTION} and may be a draft; {_EXPORT_ALL}"
            )
        message, credit = _text(entry, "commitMessage"), _credit(entry)
        found.append(
            Record(origin, name, outcome, notes, entry["version"], labels, message, credit)
        )
    return found


def _text(entry: _Entry, key: str) -> str:
    return value if isinstance(value := entry.get(key), str) else ""


def _credit(entry: _Entry) -> str:
    known = {"by": _text(entry, "createdBy"), "on": _text(entry, "createdAt")}
    return " ".join(f"{word} {value[:100]}" for word, value in known.items() if value)


def _entries(text: str, file: str) -> list[_Entry]:
    try:
        document = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Location(file, error.lineno).error(f"invalid JSON: {error.msg}") from None
    if isinstance(document, dict):
        document = document.get("data", [document])
    if not isinstance(document, list):
        raise Location(file).error("a Langfuse export is a list of prompts")
    entries: dict[tuple[str, int], _Entry] = {}
    for number, item in enumerate(document, 1):
        fields = item if isinstance(item, dict) else {}
        given = {key: value for key, value in fields.items() if value is not None}
        entry: _Entry = {"version": 1, "labels": [], "tags": [], "config": {}} | given
        match entry:
            case {"name": str(name), "version": int(version), "prompt": str() | list()} if (
                _is_texts(entry["labels"]) and _is_texts(entry["tags"])
            ):
                if entries.setdefault((name, version), entry) != entry:
                    raise Location(file).error(f"'{name}' has two different versions {version}")
            case _:
                raise Location(file).error(
                    f"item {number} needs a 'name' and a 'prompt'; its 'version' must be a whole "
                    f"number, and its 'labels' and 'tags' lists of text"
                )
    return list(entries.values())


def _is_texts(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(each, str) for each in value)


class _Includes:
    def __init__(self, entries: list[_Entry], max_length: int) -> None:
        self._max_length = max_length
        self._targets = {(e["name"], "version", str(e["version"])): e for e in entries}
        for entry in sorted(entries, key=lambda entry: entry["version"]):
            for label in (*entry["labels"], LATEST):
                self._targets[entry["name"], "label", label] = entry

    def expand(self, text: str, translation: Translation, location: Location) -> str:
        for _ in range(MAX_INCLUDE_DEPTH):
            room = self._max_length - len(text)

            def included(found: re.Match[str]) -> str:
                nonlocal room
                prompt = self._targets.get((found[1], found[2], found[3]), {}).get("prompt")
                if not isinstance(prompt, str):
                    advice = f"; {_EXPORT_ALL}" * (prompt is None)
                    raise location.error(
                        f"'{found[0]}' names no text prompt in this export{advice}"
                    )
                room -= len(prompt)
                if room < 0:
                    raise location.error(
                        "with what it includes, it is too large (--max-file-bytes)"
                    )
                if found[2] == "label":
                    translation.warn(1, f"'{found[0]}' is copied in, and will not follow the label")
                return prompt

            text = _INCLUDE.sub(included, text)
        if "@@@langfusePrompt:" in text:
            raise location.error("a '@@@langfusePrompt:' is malformed, or nests too deeply")
        return text


def _translate(entry: _Entry, location: Location, includes: _Includes) -> Translation:
    config = entry["config"] if isinstance(entry["config"], dict) else {"config": entry["config"]}
    translation = Translation(location.file, tags=entry["tags"], config=config)
    prompt = entry["prompt"]
    items = [{"content": prompt}] if isinstance(prompt, str) else prompt
    texts: dict[int, str] = {}
    for number, item in enumerate(items, 1):
        match item:
            case {"type": "placeholder", "name": str(name)}:
                translation.keep_names([name])
            case {"content": str(text)}:
                texts[number] = includes.expand(text, translation, location)
                translation.keep_names(name.strip() for name in _TAG.findall(texts[number]))
    if isinstance(prompt, str):
        _write(texts[1], translation)
        return translation
    for number, item in enumerate(items, 1):
        match item:
            case {"type": "placeholder", "name": str(name)}:
                ours = translation.declare(f"[{name}]", name, type="messages", required=False)
                translation.marker("messages", ours)
            case {"role": str(written), "content": str()} if role := _ROLES.get(written.lower()):
                translation.marker("role", role)
                _write(texts[number], translation)
                if role != written.lower():
                    translation.warn(1, f"the role of message {number}, {written}, becomes {role}")
                if not texts[number].strip():
                    translation.warn(1, f"message {number} is empty, and is dropped")
            case {"role": str(written), "content": str()}:
                raise location.error(
                    f"message {number} has the role '{written[:60]}'; "
                    f"the roles are system, user and assistant"
                )
            case _:
                raise location.error(f"message {number} needs a 'role', and text as its 'content'")
    return translation


def _write(text: str, translation: Translation) -> None:
    why = "Langfuse has only plain variables"
    translation.warn_of(_JINJA_TAG, text, 1, why)
    for found in translation.exact_placeholders(_TAG, text):
        name = found[1].strip()
        if _is_variable(name):
            # Optional, since Langfuse prints None as nothing, and a required argument refuses it.
            translation.variable(name, required=False)
            continue
        translation.text(found[0])
        is_json = name.startswith(('"', "'"))
        if name and not is_json:
            translation.warn(1, f"'{found[0][:60]}' stays as text: it is not a plain name")


def _is_variable(name: str) -> bool:
    # Many scripts write vowels as combining marks.
    return re.match(r"\w", name) is not None and all(
        character in "_-. " or unicodedata.category(character)[0] in "LMN" for character in name
    )


def _label(written: str, notes: list[str]) -> str:
    if is_label(written):
        return written
    label = "label-" + re.sub(r"[^A-Za-z0-9._-]", "-", written)[:58]
    notes.append(f"the label '{written}' becomes '{label}'")
    return label
