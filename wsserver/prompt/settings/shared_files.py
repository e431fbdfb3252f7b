"""The files of tools and schemas that a config names."""

from contextlib import suppress
from functools import lru_cache
from typing import Any

import orjson

from wsserver.limits import Limits, describe_limit
from wsserver.prompt import yaml_tree
from wsserver.prompt.files import File, Reader
from wsserver.prompt.problems import BrokenFile, Location, Problem
from wsserver.prompt.reading import Reading
from wsserver.prompt.settings.written import Written, quoted
from wsserver.prompt.unread_cases import FILE
from wsserver.prompt.yaml_tree import Node

MAX_DEPTH = 64


def names_a_file(data: Any) -> bool:
    return isinstance(data, str) and (
        data.startswith(FILE)
        or data.lower().endswith((".json", ".yaml", ".yml"))
        # A path into the shared files, with a slip in its suffix.
        or (data.startswith(("_", "./")) and "/" in data)
    )


def _nests_too_deeply(data: Any) -> bool:
    level = [data]
    for _ in range(MAX_DEPTH):
        holders = (each for each in level if isinstance(each, dict | list))
        level = [v for each in holders for v in (each.values() if isinstance(each, dict) else each)]
        if not level:
            return False
    return True


class SharedFiles:
    def __init__(self, read: Reader, limits: Limits, reading: Reading) -> None:
        self.files: dict[str, File] = {}
        self._read = read
        self._limits = limits
        self._reading = reading
        self._bytes_left = limits.max_render_bytes

    def content(self, path: Written) -> Written:
        """Raises BrokenFile."""
        if not self._reading.reads_shared_files:
            raise path.unusable(
                f"this version was stored without {quoted(path.data)}; if that is a file of tools "
                f"or a schema, push its folder again"
            )
        self._spend(0, path)
        file = self._file(path)
        self.files[file.path] = file
        self._spend(len(file.data), path)
        content, size, doubts = _parsed(file.path, file.text(), self._reading.number)
        self._reading.doubts += doubts
        # YAML's aliases can make it larger than its text.
        self._spend(max(size - len(file.data), 0), path)
        return content

    def _file(self, path: Written) -> File:
        # Imported late, since most prompts name no file.
        from wsserver.prompt.cases.sources import Sources

        try:
            return Sources(self._read, self._limits, self._reading).file(
                Node(path.node.location, path.data)
            )
        except BrokenFile as broken:
            # A bare `report.json` may be where an app writes its answer.
            if path.data.startswith((FILE, "_")) or "/_" in path.data:
                raise
            raise path.unusable(broken.problem.message) from None

    def _spend(self, size: int, path: Written) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            limit = describe_limit(self._limits, "max_render_bytes")
            raise path.error(f"the files that 'config' names add up to too much: {limit}")


# Any number of prompts can name one file.
@lru_cache(maxsize=8)
def _parsed(path: str, text: str, reading_number: int) -> tuple[Written, int, list[Problem]]:
    """Its content, which must not be changed, the size of that as JSON, and its doubts."""
    top, reading = Location(path), Reading(reading_number)
    if path.lower().endswith(".json"):
        content = _json_in(text, top)
    elif tree := yaml_tree.parse(text, top, reading, takes_aliases=True):
        content = Written(tree.data(), tree)
    else:
        raise top.error("the file is empty")
    if _nests_too_deeply(content.data):
        raise top.error(f"the file is nested more than {MAX_DEPTH} levels deep")
    return content, len(orjson.dumps(content.data)), reading.doubts


def _json_in(text: str, top: Location) -> Written:
    try:
        data = orjson.loads(text)
    except orjson.JSONDecodeError as error:
        raise Location(top.file, error.lineno).error(f"invalid JSON: {error.msg}") from None
    # YAML's parser knows the lines, but refuses some JSON.
    with suppress(BrokenFile):
        return Written(data, yaml_tree.parse(text, top) or Node(top, ""))
    return Written(data, Node(top, ""))
