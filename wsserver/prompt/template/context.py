"""What is learned about one prompt while its template and partials are compiled."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from jinja2 import nodes

from wsserver.limits import Limits, describe_limit
from wsserver.prompt.arguments import Argument
from wsserver.prompt.files import File, Reader, Unreadable, inside_path
from wsserver.prompt.problems import Location, Problem

# Rendering recurses as deep as the template nests.
MAX_DEPTH = 60
# Partials are inlined, so a few small files that include each other twice can be vast.
MAX_NODES = 50_000


class Context:
    def __init__(
        self, file: str, declared: Mapping[str, Argument], read: Reader, limits: Limits
    ) -> None:
        self.declared = declared
        self.including = [file]
        self.loop_variables: list[str] = []
        self.node_count = 0
        self.uses_of_loop = 0
        # Each variable that no loop binds, at its first use.
        self.used: dict[str, Location] = {}
        # Those among them that stand alone in `{{ }}`, in order.
        self.bare: dict[str, None] = {}
        self.dependencies: dict[str, File] = {}
        self.warnings: list[Problem] = []
        self._read = read
        self._limits = limits
        self._depth = 0
        self._included_bytes = 0

    @contextmanager
    def inside(self, node: nodes.Node) -> Iterator[Location]:
        location = Location(self.including[-1], node.lineno)
        self.node_count += 1
        if self.node_count > MAX_NODES:
            raise location.error(
                f"with its partials, the template has more than {MAX_NODES:,} parts"
            )
        if self._depth == MAX_DEPTH:
            raise location.error(f"the template is nested more than {MAX_DEPTH} levels deep")
        self._depth += 1
        yield location
        self._depth -= 1

    def use(self, name: str, location: Location) -> None:
        if name == "loop" and self.loop_variables:
            self.uses_of_loop += 1
        elif name not in self.loop_variables:
            self.used.setdefault(name, location)

    def add_dependency(self, written: str, verb: str, limit: str, location: Location) -> File:
        """The file at a path that the template names, which is part of the prompt from now on."""
        try:
            path = inside_path(written)
            file = self._read(path)
            if len(file.data) > getattr(self._limits, limit):
                raise Unreadable(f"it is too large: {describe_limit(self._limits, limit)}")
        except Unreadable as reason:
            raise location.error(f"cannot {verb} '{written}': {reason}") from None
        self.dependencies[path] = file
        return file

    def include_bytes(self, count: int, location: Location) -> None:
        self._included_bytes += count
        if self._included_bytes > self._limits.max_render_bytes:
            limit = describe_limit(self._limits, "max_render_bytes")
            raise location.error(f"the partials add up to too much: {limit}")
