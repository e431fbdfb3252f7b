"""The files that a prompt's cases name."""

import posixpath
from contextlib import suppress

from wsserver.limits import Limits, describe_limit
from wsserver.prompt import yaml_tree
from wsserver.prompt.files import File, Missing, Reader, Unreadable, inside_path
from wsserver.prompt.problems import Location
from wsserver.prompt.reading import Reading
from wsserver.prompt.unread_cases import FILE
from wsserver.prompt.yaml_tree import Node

YAML = (".yaml", ".yml")
# promptfoo runs these, and takes what they return.
SCRIPTS = (".py", ".js", ".cjs", ".mjs", ".ts", ".cts", ".mts")


def names_a_file(node: Node) -> bool:
    return isinstance(node.value, str) and node.value.startswith(FILE)


class Sources:
    """Its methods raise BrokenFile."""

    def __init__(self, read: Reader, limits: Limits, reading: Reading) -> None:
        self.files: dict[str, File] = {}
        self._trees: dict[str, Node] = {}
        self._read = read
        self._limits = limits
        self._reading = reading
        self._bytes_left = limits.max_render_bytes

    def file(self, node: Node) -> File:
        """From the folder's root, as every path is, or else beside the file that names it."""
        written = str(node.value).strip().removeprefix(FILE)
        try:
            file = self._first_of(written, node.location.file)
            limit = "max_file_bytes" if file.is_text else "max_attachment_bytes"
            self.spend(len(file.data), node.location)
            if len(file.data) > getattr(self._limits, limit):
                raise Unreadable(f"it is too large: {describe_limit(self._limits, limit)}")
        except Unreadable as reason:
            raise node.location.error(f"cannot read '{written[:200]}': {reason}") from None
        self.files[file.path] = file
        return file

    def tree(self, file: File) -> Node:
        if file.path not in self._trees:
            top = Location(file.path)
            tree = yaml_tree.parse(file.text(), top, self._reading, takes_aliases=True)
            self._trees[file.path] = tree or Node(top, [])
        return self._trees[file.path]

    def spend(self, size: int, at: Location) -> None:
        """For a file, and for whatever else is written once and used by many cases."""
        self._bytes_left -= size
        if self._bytes_left < 0:
            limit = describe_limit(self._limits, "max_render_bytes")
            raise at.error(f"with their files and defaults, the cases add up to too much: {limit}")

    def _first_of(self, written: str, naming: str) -> File:
        # A skill is named after its folder, so what lay beside it is in a folder of its name.
        *folders, last = "", posixpath.dirname(naming), posixpath.splitext(naming)[0]
        for folder in folders:
            with suppress(Missing):
                return self._read(inside_path(posixpath.join(folder, written)))
        return self._read(inside_path(posixpath.join(last, written)))
