"""Partials, compiled once and shared by all the prompts that include them."""

from collections.abc import Callable
from dataclasses import dataclass
from weakref import WeakKeyDictionary, ref

from wsserver.prompt import front_matter
from wsserver.prompt.files import File, Unreadable
from wsserver.prompt.names import is_prompt_path
from wsserver.prompt.problems import Location
from wsserver.prompt.template.context import Context
from wsserver.prompt.template.rendering import Step
from wsserver.prompt.template.syntax import Parsed, parse

Compiler = Callable[[Parsed, Context], list[Step]]


@dataclass(eq=False)
class Partial:
    steps: list[Step]
    learned: Context


# A partial is kept for as long as a compiled prompt holds it. One file can have several, if the
# files that it includes differ from one version to another.
_COMPILED: WeakKeyDictionary[File, list[ref[Partial]]] = WeakKeyDictionary()


def include(file: File, context: Context, location: Location, compiler: Compiler) -> list[Step]:
    """The partial's steps. All that was learned of it is added to `context`."""
    if file.path in context.including:
        circle = " > ".join([*context.including, file.path])
        raise location.error(f"includes form a circle: {circle}")
    context.include_bytes(len(file.data), location)
    known = [partial for held in _COMPILED.get(file, ()) if (partial := held())]
    partial = next((each for each in known if _fits(each, context)), None)
    if partial is None:
        partial = _compile(file, context, compiler)
        _COMPILED[file] = [ref(each) for each in (partial, *known)]
    _link(partial, context, location)
    return partial.steps


def _fits(partial: Partial, context: Context) -> bool:
    """Whether compiling it again for this prompt would give the same."""
    learned = partial.learned
    try:
        return learned.limits == context.limits and all(
            path not in context.including and context.read(path).digest == file.digest
            for path, file in learned.dependencies.items()
        )
    except Unreadable:
        return False


def _compile(file: File, outer: Context, compiler: Compiler) -> Partial:
    source, start = file.text(), Location(file.path)
    if is_prompt_path(file.path):
        _, source, start = front_matter.split(source, file.path)
    context = Context(file.path, None, outer.read, outer.limits)
    context.including = [*outer.including, file.path]
    # It counts on from the including template, so that a limit is reported where it is passed.
    context.node_count, context.included_bytes = outer.node_count, outer.included_bytes
    context.depth = context.deepest = outer.depth
    steps = compiler(parse(source, start), context)
    context.node_count -= outer.node_count
    context.included_bytes -= outer.included_bytes
    context.deepest -= outer.depth
    # The reader may hold a whole folder.
    del context.read
    return Partial(steps, context)


def _link(partial: Partial, context: Context, location: Location) -> None:
    learned = partial.learned
    context.add_nodes(learned.node_count, learned.deepest, location)
    context.include_bytes(learned.included_bytes, location)
    for (requirement, name), needed_at in learned.requirements.items():
        context.require(requirement, name, needed_at)
    for name in learned.printed:
        if name in context.used or (name in learned.bare and name not in context.loop_variables):
            context.bare[name] = None
    for name, used_at in learned.used.items():
        context.use(name, used_at)
    if partial not in context.partials:
        context.partials.add(partial)
        context.printed |= learned.printed
        context.dependencies |= {path: context.read(path) for path in learned.dependencies}
        context.warnings += learned.warnings
        context.level = max(context.level, learned.level)
