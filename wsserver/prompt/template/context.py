"""What is learned about a prompt or a partial while its template is compiled."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from jinja2 import nodes

from wsserver.limits import Limits, describe_limit
from wsserver.prompt.arguments import Argument
from wsserver.prompt.files import File, Reader, Unreadable, inside_path
from wsserver.prompt.problems import Location, Problem
from wsserver.prompt.template.dialect import FULL_LANGUAGE, Dialect, Settings
from wsserver.prompt.template.tree import Node, Piece

# Rendering recurses as deep as the template nests.
MAX_DEPTH = 60
# With its partials: a few small files that include each other twice can be vast.
MAX_NODES = 50_000

# The highest level of the language. New syntax gets a new level, and calls `Context.need_level`
# where it is used, so that no replica is sent what it cannot compile.
# The last is that of a prompt which the first reading of the file format renders differently.
LANGUAGE_LEVEL = SECOND_READING_LEVEL = FULL_LANGUAGE + 1

# Takes the context, an argument's name and where it is used. Raises BrokenFile.
Requirement = Callable[["Context", str, Location], None]
# Compiles the statements inside a tag. It is passed to the tags' compilers, which it calls.
BlockCompiler = Callable[[Iterable[nodes.Node], "Context"], list[Node]]


class Callee(NamedTuple):
    """A name that we do not have. Only the template itself can have defined it, as a macro."""

    kind: str
    name: str
    # Of a method: the variable that it is called on, which may be an imported template.
    holder: str = ""


@dataclass(slots=True)
class Traits:
    """How a template uses its names, wherever in it or in its partials that is."""

    assigned: set[str] = field(default_factory=set)
    # Macros, and what is imported.
    defined: set[str] = field(default_factory=set)
    # Looped over, or asked for a key; and treated as text, or asked what type it is.
    structured: set[str] = field(default_factory=set)
    used_as_text: set[str] = field(default_factory=set)
    # For each name that is set, the variables whose items it may hold.
    sources: dict[str, set[str]] = field(default_factory=dict)
    calls: dict[Callee, Location] = field(default_factory=dict)
    changes_values: bool = False

    def add(self, other: "Traits") -> None:
        self.assigned |= other.assigned
        self.defined |= other.defined
        self.structured |= other.structured
        self.used_as_text |= other.used_as_text
        self.calls |= other.calls
        self.changes_values |= other.changes_values
        for name, sources in other.sources.items():
            self.sources.setdefault(name, set()).update(sources)

    def structured_at_source(self) -> set[str]:
        found, waiting = set(self.structured), [*self.structured]
        while waiting:
            new = self.sources.get(waiting.pop(), set()) - found
            found |= new
            waiting += new
        return found


def _line_of(node: nodes.Node) -> int:
    """Jinja gives some nodes none, such as the scope around `autoescape`."""
    return node.lineno or next((each.lineno for each in node.iter_child_nodes() if each.lineno), 1)


class Context:
    def __init__(
        self,
        file: str,
        declared: Mapping[str, Argument] | None,
        read: Reader,
        limits: Limits,
        dialect: Dialect,
        settings: Settings,
    ) -> None:
        """For a partial, `declared` is None: each prompt that includes it has its own."""
        self.declared = declared
        self.dialect = dialect
        self.settings = settings
        self.level = dialect.lowest_level
        # In a partial: what the declarations of the including prompt must allow.
        self.requirements: dict[tuple[Requirement, str], Location] = {}
        self.partials: set[object] = set()
        self.including = [file]
        self.node_count = 0
        # How many loops the compiler is inside, and how many of those `break` could leave.
        self.loops = self.breakable_loops = 0
        self.uses_of_loop = self.assignments = self.markers = 0
        # Each variable that the template has not surely set by then, at its first use.
        self.used: dict[str, Location] = {}
        # Those among them that stand alone in `{{ }}`, in order.
        self.bare: dict[str, None] = {}
        # Every variable that stands alone, those of loops too.
        self.printed: dict[str, None] = {}
        self.traits = Traits()
        # How many branches of an `if` the compiler is inside, and the calls that are in none.
        self.branches = 0
        self.certain_calls: set[Callee] = set()
        # The blocks of the file that is being compiled.
        self.blocks: dict[str, list[Node]] = {}
        # Those that its nodes name, each with its index.
        self._pieces: dict[Piece, int] = {}
        self.dependencies: dict[str, File] = {}
        # The paths that the template could do without, and that do not exist.
        self.absent: set[str] = set()
        self.warnings: list[Problem] = []
        self.read = read
        self.limits = limits
        self.depth = self.deepest = 0
        self.included_bytes = 0
        # The names that are surely set here: in order, and how often each is in that list.
        self._bound: list[str] = []
        self._bound_counts: Counter[str] = Counter()

    def index_of(self, piece: Piece) -> int:
        return self._pieces.setdefault(piece, len(self._pieces))

    def piece(self, tree: Node) -> Piece:
        """Of the file, once it is compiled."""
        file, dialect = self.including[-1], self.dialect.name
        return Piece({"file": file, "dialect": dialect, "pieces": [*self._pieces], **tree})

    def is_bound(self, name: str) -> bool:
        return self._bound_counts[name] > 0

    def bind(self, names: Iterable[str]) -> None:
        for name in names:
            self._bound.append(name)
            self._bound_counts[name] += 1

    def assign(self, names: Collection[str]) -> None:
        self.need_full_language()
        self.bind(names)
        self.assignments += 1
        self.traits.assigned.update(names)

    @contextmanager
    def scope(self, names: Iterable[str] = ()) -> Iterator[set[str]]:
        """What is bound inside is unbound afterwards, and is then in the set that this yields."""
        start, inside = len(self._bound), set[str]()
        self.bind(names)
        yield inside
        inside.update(self._bound[start:])
        self._bound_counts.subtract(self._bound[start:])
        del self._bound[start:]

    @contextmanager
    def branch(self) -> Iterator[None]:
        """For what only some calls reach."""
        self.branches += 1
        yield
        self.branches -= 1

    @contextmanager
    def inside(self, node: nodes.Node) -> Iterator[Location]:
        location = Location(self.including[-1], _line_of(node))
        self.add_nodes(1, 1, location)
        self.depth += 1
        yield location
        self.depth -= 1

    def add_nodes(self, count: int, depth: int, location: Location) -> None:
        self.node_count += count
        self.deepest = max(self.deepest, self.depth + depth)
        if self.node_count > MAX_NODES:
            raise location.error(
                f"with its partials, the template has more than {MAX_NODES:,} parts"
            )
        if self.deepest > MAX_DEPTH:
            raise location.error(f"the template is nested more than {MAX_DEPTH} levels deep")

    def require(self, requirement: Requirement, name: str, location: Location) -> None:
        """Check it now, or in a partial leave it to each prompt that includes this one."""
        if self.declared is None and not self.is_bound(name):
            self.requirements.setdefault((requirement, name), location)
        else:
            requirement(self, name, location)

    def note_call(self, callee: Callee, location: Location) -> None:
        self.traits.calls.setdefault(callee, location)
        if not self.branches:
            self.certain_calls.add(callee)

    def need_level(self, level: int) -> None:
        self.level = max(self.level, level)

    def need_full_language(self) -> None:
        self.need_level(FULL_LANGUAGE)

    def declared_type(self, name: str) -> str | None:
        argument = (self.declared or {}).get(name)
        return argument.type if argument else None

    def use(self, name: str, location: Location) -> None:
        if name == "loop" and self.loops:
            self.uses_of_loop += 1
        elif not self.is_bound(name):
            self.used.setdefault(name, location)

    def add_dependency(self, written: str, verb: str, limit: str, location: Location) -> File:
        """The file at a path that the template names, which is part of the prompt from now on."""
        try:
            path = inside_path(written)
            file = self.read(path)
            if len(file.data) > getattr(self.limits, limit):
                raise Unreadable(f"it is too large: {describe_limit(self.limits, limit)}")
        except Unreadable as reason:
            raise location.error(f"cannot {verb} '{written}': {reason}") from None
        self.dependencies[path] = file
        return file

    def include_bytes(self, count: int, location: Location) -> None:
        self.included_bytes += count
        if self.included_bytes > self.limits.max_render_bytes:
            limit = describe_limit(self.limits, "max_render_bytes")
            raise location.error(f"the partials add up to too much: {limit}")
