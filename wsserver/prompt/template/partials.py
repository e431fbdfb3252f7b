"""Compiles `include`, `import` and `extends`. A file is compiled once, for all that reach it."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from weakref import WeakKeyDictionary, ref

from jinja2 import nodes

from wsserver.prompt import front_matter
from wsserver.prompt.files import File, Missing, Unreadable, inside_path
from wsserver.prompt.names import SUFFIX, is_prompt_path
from wsserver.prompt.problems import Location
from wsserver.prompt.template.context import BlockCompiler, Context
from wsserver.prompt.template.expressions import compile_expression
from wsserver.prompt.template.syntax import Parsed, parse
from wsserver.prompt.template.tree import Node, Piece


@dataclass(eq=False)
class Partial:
    piece: Piece
    learned: Context


# A partial is kept for as long as a compiled prompt holds it. One file can have several, if the
# files that it includes differ from one version to another.
_COMPILED: WeakKeyDictionary[File, list[ref[Partial]]] = WeakKeyDictionary()


def compile_file(parsed: Parsed, context: Context, compile_block: BlockCompiler) -> Node:
    context.warnings += parsed.warnings
    body, context.blocks = parsed.body, {}
    at = next((at for at, node in enumerate(body) if isinstance(node, nodes.Extends)), len(body))
    steps = compile_block(body[:at], context)
    if at < len(body):
        steps.append(_extension(body[at], body[at + 1 :], context, compile_block))
    return {"body": steps, "blocks": context.blocks}


def _extension(
    extends: nodes.Node, rest: list[nodes.Node], context: Context, compile_block: BlockCompiler
) -> Node:
    """After `extends`, a template sets things up and writes nothing. Then its parent runs."""
    assert isinstance(extends, nodes.Extends)
    context.need_full_language()
    setting_up: list[Node] = []
    for node in rest:
        # A block is compiled for its parent to place.
        if not isinstance(node, nodes.Output):
            steps = compile_block([node], context)
            setting_up += [] if isinstance(node, nodes.Block) else steps
    with context.inside(extends) as location:
        file = _first_file(extends.template, "extend", context, location)
        assert file
        parent = _linked(file, context, location, compile_block)
    return {"is": "extends", "piece": context.index_of(parent.piece), "setUp": setting_up}


def compile_include(
    node: nodes.Include, context: Context, location: Location, compile_block: BlockCompiler
) -> Node:
    if isinstance(choice := node.template, nodes.CondExpr) and choice.expr2:
        context.need_full_language()
        test = compile_expression(choice.test, context)
        branches = [
            nodes.Include(each, node.with_context, node.ignore_missing, lineno=node.lineno)
            for each in (choice.expr1, choice.expr2)
        ]
        first, second = (compile_block([each], context) for each in branches)
        return {"is": "if", "branches": [{"test": test, "body": first}], "otherwise": second}
    shares = node.with_context
    if node.ignore_missing or not shares:
        context.need_full_language()
    file = _first_file(node.template, "include", context, location, node.ignore_missing)
    partial = file and _linked(file, context, location, compile_block, shares)
    return {"is": "include", "piece": partial and context.index_of(partial.piece), "shares": shares}


def compile_import(
    node: nodes.Import | nodes.FromImport,
    context: Context,
    location: Location,
    compile_block: BlockCompiler,
) -> Node:
    file = _first_file(node.template, "import", context, location)
    assert file
    shares = node.with_context or context.dialect.imports_see_variables
    markers_before = context.markers
    partial = _linked(file, context, location, compile_block, shares)
    if context.markers > markers_before:
        raise location.error(f"'{file.path}' has markers, so it can be included and not imported")
    exported = sorted(name for name in partial.learned.traits.assigned if not name.startswith("_"))
    # The name that each has here, and the name there, or None for the whole.
    wanted: dict[str, str | None] = {}
    for each in [(None, node.target)] if isinstance(node, nodes.Import) else node.names:
        there, here = (each, each) if isinstance(each, str) else each
        if there is not None and there not in exported:
            raise location.error(f"'{file.path}' has no macro or variable '{there}'")
        wanted[here] = there
    context.assign(wanted)
    context.traits.defined.update(wanted)
    return {
        "is": "import",
        "piece": context.index_of(partial.piece),
        "shares": shares,
        "exported": exported,
        "wanted": [*wanted.items()],
    }


def _first_file(
    target: nodes.Node, verb: str, context: Context, location: Location, may_lack: bool = False
) -> File | None:
    """Of one path, or of a list of them, the first that exists."""
    paths = [*_paths_in(target, verb, context, location)]
    for written in paths if may_lack else paths[:-1]:
        with suppress(Unreadable):
            if not _exists(context, path := inside_path(written)):
                context.absent.add(path)
                continue
        return context.add_dependency(written, verb, "max_file_bytes", location)
    return None if may_lack else context.add_dependency(paths[-1], verb, "max_file_bytes", location)


def _paths_in(target: nodes.Node, verb: str, context: Context, location: Location) -> Iterator[str]:
    listed: list[nodes.Node] = [target]
    if isinstance(target, nodes.List | nodes.Tuple) and target.items:
        context.need_full_language()
        context.add_nodes(len(target.items), 1, location)
        listed = [*target.items]
    for each in listed:
        if not isinstance(each, nodes.Const) or not isinstance(each.value, str):
            raise location.error(
                f"to {verb} a file, give its fixed path in quotes, since a version holds every "
                f"file that it can reach; choose among files with {{% if %}}"
            )
        yield each.value.lstrip("/") if context.dialect.ignores_leading_slash else each.value


def _exists(context: Context, path: str) -> bool:
    """One that is there and cannot be read counts, so that its error shows."""
    try:
        context.read(path)
    except Unreadable as reason:
        return not isinstance(reason, Missing)
    return True


def _linked(
    file: File,
    context: Context,
    location: Location,
    compile_block: BlockCompiler,
    shares: bool = True,
) -> Partial:
    """All that was learned of the file is added to `context`."""
    if file.path in context.including:
        circle = " > ".join([*context.including, file.path])
        raise location.error(f"includes form a circle: {circle}")
    context.include_bytes(len(file.data), location)
    known = [partial for held in _COMPILED.get(file, ()) if (partial := held())]
    partial = next((each for each in known if _is_reusable(each, context)), None)
    if partial is None:
        partial = _compile(file, context, compile_block)
        _COMPILED[file] = [ref(each) for each in (partial, *known)]
    _link(partial, context, location)
    if shares:
        _link_variables(partial.learned, context)
    return partial


def _is_reusable(partial: Partial, context: Context) -> bool:
    """Whether compiling it again for this prompt would give the same."""
    learned = partial.learned
    is_same_language = (learned.dialect, learned.settings) == (context.dialect, context.settings)
    if not is_same_language or learned.limits != context.limits:
        return False
    try:
        return not any(_exists(context, path) for path in learned.absent) and all(
            path not in context.including and context.read(path).digest == file.digest
            for path, file in learned.dependencies.items()
        )
    except Unreadable:
        return False


def _compile(file: File, outer: Context, compile_block: BlockCompiler) -> Partial:
    source, start = file.text(), Location(file.path)
    dialect, settings = outer.dialect, outer.settings
    if is_prompt_path(file.path) and settings.markers:
        _, source, start = front_matter.split(source, file.path)
    elif not (dialect.has_markers_in_any_partial or file.path.lower().endswith(SUFFIX)):
        settings = settings._replace(markers=False)
    context = Context(file.path, None, outer.read, outer.limits, dialect, settings)
    context.including = [*outer.including, file.path]
    # It counts on from the including template, so that a limit is reported where it is passed.
    context.node_count, context.included_bytes = outer.node_count, outer.included_bytes
    context.depth = context.deepest = outer.depth
    template = compile_file(parse(source, start, dialect, settings), context, compile_block)
    context.node_count -= outer.node_count
    context.included_bytes -= outer.included_bytes
    context.deepest -= outer.depth
    # `_is_reusable` compares the settings of the file that includes it.
    context.settings = outer.settings
    # The reader may hold a whole folder.
    del context.read
    return Partial(context.piece(template), context)


def _link(partial: Partial, context: Context, location: Location) -> None:
    learned = partial.learned
    context.add_nodes(learned.node_count, learned.deepest, location)
    context.include_bytes(learned.included_bytes, location)
    context.markers += learned.markers
    if not context.branches:
        context.certain_calls |= learned.certain_calls
    if partial not in context.partials:
        context.partials.add(partial)
        context.printed |= learned.printed
        context.dependencies |= {path: context.read(path) for path in learned.dependencies}
        context.absent |= learned.absent
        context.warnings += learned.warnings
        context.traits.add(learned.traits)
        context.need_level(learned.level)


def _link_variables(learned: Context, context: Context) -> None:
    for (requirement, name), needed_at in learned.requirements.items():
        context.require(requirement, name, needed_at)
    for name in learned.printed:
        if name in context.used or (name in learned.bare and not context.is_bound(name)):
            context.bare[name] = None
    for name, used_at in learned.used.items():
        context.use(name, used_at)
