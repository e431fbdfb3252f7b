"""Compiles a prompt's file, or a draft, into a prompt that can be rendered."""

import hashlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any

import orjson

from wsserver.errors import InvalidArguments, InvalidPrompt
from wsserver.limits import NODES_PER_STEP, Limits, describe_limit
from wsserver.prompt import front_matter, yaml_tree
from wsserver.prompt.arguments import MEDIA_TYPES, TYPES, Argument
from wsserver.prompt.files import File, Missing, Reader, Unreadable
from wsserver.prompt.front_matter import MAX_ARGUMENTS, FrontMatter
from wsserver.prompt.model import FilePrompt
from wsserver.prompt.names import SUFFIX, check_name
from wsserver.prompt.problems import BrokenFile, Location, Problem, did_you_mean
from wsserver.prompt.program import RunnablePrompt, fields_from
from wsserver.prompt.reading import FIRST_READING, NEWEST_READING, Reading
from wsserver.prompt.settings.reader import read_config
from wsserver.prompt.settings.shared_files import SharedFiles
from wsserver.prompt.template import slips
from wsserver.prompt.template.calls import check_calls
from wsserver.prompt.template.context import SECOND_READING_LEVEL, Context
from wsserver.prompt.template.dialect import FULL_LANGUAGE
from wsserver.prompt.template.statements import compile_template
from wsserver.prompt.template.syntax import parse, plain_text_hint
from wsserver.prompt.template.tree import Node, constant, printing

_GIT_CONFLICT = re.compile(r"^<{7} \S", re.MULTILINE)
NO_TEXT = "the prompt has no text"

_MORE_THAN_PRINTING = re.compile(rb"\{%|\{\{(?!-?\s*+\w++\s*+-?\}\})")


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class CompiledPrompt(RunnablePrompt):
    # With the errors that do not keep a folder from serving it.
    warnings: tuple[Problem, ...]
    argument_locations: Mapping[str, Location]
    # Those of the warnings that are about the config.
    config_problems: tuple[Problem, ...] = ()
    # Held so that other prompts can share them.
    partials: Collection[object] = ()


def compile_prompt(
    name: str, source: File, read: Reader, limits: Limits, reading: int = NEWEST_READING
) -> CompiledPrompt:
    """Raises BrokenFile at the first error in `source` or in a file that it reaches."""
    prompt = compile_despite_doubts(name, source, read, limits, Reading(reading))
    for problem in prompt.warnings:
        if problem.severity == "error":
            raise BrokenFile(problem)
    return prompt


def compile_despite_doubts(
    name: str, source: File, read: Reader, limits: Limits, reading: Reading
) -> CompiledPrompt:
    """For a folder, which serves a file that is only in doubt, and lists the doubts as errors."""
    if len(source.data) > limits.max_file_bytes:
        raise Location(source.path).error(
            f"the file is too large: {describe_limit(limits, 'max_file_bytes')}"
        )
    tree, text, start = front_matter.split(source.text(), source.path, reading)
    front = front_matter.read(tree, reading)
    is_rendered_anew = reading.has_changed_text and not _renders_as_at_first(front, source)
    if front.ending is not None:
        # So that problems are placed in the file that its author has.
        start = Location(source.path[: -len(SUFFIX)] + front.ending)
    if not text.strip():
        if front.ending is None:
            raise start.error(NO_TEXT)
        # Apps keep empty Jinja files for their users to fill.
        front.warnings.append(start.warning(NO_TEXT))
    if found := _GIT_CONFLICT.search(text):
        line = Location(start.file, start.line + text.count("\n", 0, found.start()))
        front.warnings.append(line.warning("this looks like a conflict that git left unmerged"))

    dialect = front.dialect
    context = Context(start.file, front.arguments or {}, read, limits, dialect, dialect.settings)
    shared = {}
    if named := front.settings_file:
        file = context.add_dependency(str(named.value), "read", "max_file_bytes", named.location)
        tree = yaml_tree.parse(file.text(), Location(file.path))
        shared = front_matter.read_settings(tree, front.warnings)
    settings = context.settings = dialect.settings._replace(**shared | front.own_settings)
    if front.is_template:
        parsed = parse(_without_blank_end(text), start, dialect, settings)
        with context.scope():
            template = compile_template(parsed, context)
    else:
        template = {"body": [printing(constant(text), start.line)], "blocks": {}}
    result_description = None
    if front.result_description:
        parsed = parse(*front.result_description, dialect, settings)
        result_description = compile_template(parsed, context)
    check_calls(context)

    arguments = _arguments(front, context, source)
    dependencies, suite = context.dependencies, None
    shared_files = SharedFiles(read, limits, reading)
    call_settings, config_problems = (
        read_config(front.config, front.config_node, shared_files) if front.config else ({}, [])
    )
    dependencies |= shared_files.files
    # Even if the template holds the same file, a version that did not read it is another one.
    reading.has_changed_text |= bool(shared_files.files)
    warnings = front.warnings + context.warnings + _unused(front, context) + config_problems
    if front.tests or front.unread_cases:
        # Imported late, since most prompts have no cases.
        from wsserver.prompt.cases.model import Suite, models_named_in
        from wsserver.prompt.cases.reader import CaseReader

        printed = context.bare.keys() - context.traits.structured_at_source()
        case_reader = CaseReader(arguments, printed, read, limits, reading)
        cases = case_reader.cases_in(front.tests, front.default_test, front.unread_cases)
        warnings += case_reader.warnings
        own_files = tuple(sorted(case_reader.dependencies.keys() - dependencies.keys()))
        names = frozenset(each.name for each in arguments)
        suite = Suite(cases, models_named_in(call_settings), own_files, names) if cases else None
        dependencies |= case_reader.dependencies
        warnings += [replace(case.problem, severity="warning") for case in cases if case.problem]
    digests = {path: file.digest for path, file in dependencies.items()}
    level = max([context.level, *(TYPES[each.type].level for each in arguments)])
    texts = (file.data for file in (source, *context.dependencies.values()) if file.is_text)
    has_logic = reading.keeps_data and any(map(_MORE_THAN_PRINTING.search, texts))
    program = {
        "arguments": [*map(_argument_in_tree, arguments)],
        "steps": context.node_count // NODES_PER_STEP,
        "full": _full_language(front, context, arguments),
        "usedAsValues": [a.name for a in arguments if has_logic and a.type == "string"],
        "config": _encoded(front.config or None),
        "settings": None if call_settings == front.config else _encoded(call_settings),
        "description": result_description,
    }
    return CompiledPrompt(
        **fields_from(context.piece(program | template)),
        name=name,
        digest=digest_of(source.digest, digests, reading.has_changed_text),
        title=front.title,
        description=front.description,
        tags=front.tags,
        arguments=arguments,
        source=source,
        dependencies=dependencies,
        suite=suite,
        argument_locations=front.argument_locations,
        warnings=tuple(dict.fromkeys(reading.doubts + warnings)),
        config_problems=tuple(config_problems),
        level=SECOND_READING_LEVEL if is_rendered_anew or shared_files.files else level,
        reading=reading.number,
        partials=context.partials,
    )


def _encoded(data: Any) -> str | None:
    return None if data is None else orjson.dumps(data).decode()


def _argument_in_tree(argument: Argument) -> Node:
    return {
        "name": argument.name,
        "type": argument.type,
        "required": argument.required,
        "default": _encoded(argument.default),
        "choices": [*map(_encoded, argument.choices)],
    }


def _renders_as_at_first(front: FrontMatter, source: File) -> bool:
    """Whether a replica that knows only the first reading gives the same results."""

    def rendered(front: FrontMatter) -> object:
        arguments = [
            replace(each, description=None, suggestions=())
            for each in (front.arguments or {}).values()
        ]
        settings_file = front.settings_file and front.settings_file.value
        return arguments, front.description, front.result_description, front.config, settings_file

    try:
        tree, _, _ = front_matter.split(source.text(), source.path)
        return rendered(front_matter.read(tree, Reading(FIRST_READING))) == rendered(front)
    except BrokenFile:
        return False


def _without_blank_end(text: str) -> str:
    """Every rendering would trim these lines, so that is done once."""
    end = text.find("\n", len(text.rstrip()))
    return text if end < 0 else text[:end]


def digest_of(source: str, dependencies: Mapping[str, str], has_changed_text: bool = False) -> str:
    """One digest over those of a prompt's files. Its name is left out, so a rename keeps it.

    Files that no longer say what the first reading made of them are another version.
    """
    covered = [source, sorted(dependencies.items()), *["reading 2"] * has_changed_text]
    return hashlib.sha256(orjson.dumps(covered)).hexdigest()


def _arguments(front: FrontMatter, context: Context, source: File) -> tuple[Argument, ...]:
    traits, takes_undeclared = context.traits, context.dialect.takes_undeclared_arguments
    arguments = dict(front.arguments or {})
    if front.arguments is None and not takes_undeclared:
        wanted = (name for name in context.bare if name != "loop" and name not in traits.assigned)
        arguments = {name: Argument(name) for name in wanted}
    for name, location in context.used.items():
        if name in arguments:
            if name in context.bare and arguments[name].type in MEDIA_TYPES:
                raise location.error(
                    f"'{name}' cannot be printed; place it with <!-- attach: {{{{ {name} }}}} -->"
                )
        elif takes_undeclared and name not in traits.defined:
            if front.arguments is not None and name not in traits.assigned:
                hint = did_you_mean(name, front.arguments)
                context.warnings.append(location.warning(f"'{name}' is not declared{hint}"))
            arguments[name] = Argument(name, type="any", required=False)
        elif not takes_undeclared and name not in traits.assigned:
            raise _undeclared(name, location, arguments, context, source)
        if len(arguments) > MAX_ARGUMENTS:
            raise Location(context.including[0]).error(
                f"a prompt can have at most {MAX_ARGUMENTS} arguments"
            )
    return tuple(arguments.values())


def _undeclared(
    name: str, location: Location, known: Collection[str], context: Context, source: File
) -> BrokenFile:
    file = source if location.file == source.path else context.dependencies.get(location.file)
    lines = file.text().split("\n") if file else []
    fix = slips.for_undeclared(name, "".join(lines[location.line - 1 : location.line]), known)
    if fix and not slips.is_one_word(fix):
        return location.error(f"'{fix.old}' is not a variable; {slips.asked(fix)}", fix)
    hint = did_you_mean(name, known) or (
        f"; add it under 'arguments', or {plain_text_hint(context.dialect)}"
    )
    return location.error(f"'{name}' is not a declared argument{hint}", fix)


def likely_slips(prompt: CompiledPrompt) -> list[Problem]:
    """For whoever is writing it. They may be meant, so they are not among its warnings."""
    text, path = prompt.source.text(), prompt.source.path
    *above, body = front_matter.cut(text, path)
    start = Location(path, "".join(above).count("\n") + 1)
    found = [*slips.in_text(body, start, {each.name: each.type for each in prompt.arguments})]
    if not found:
        return []
    tree, _, _ = front_matter.split(text, path, reading := Reading())
    return found if front_matter.read(tree, reading).is_template else []


def _full_language(
    front: FrontMatter, context: Context, arguments: Sequence[Argument]
) -> Node | None:
    if context.level < FULL_LANGUAGE:
        return None
    traits, dialect = context.traits, context.dialect
    found = {each.name for each in arguments if dialect.takes_undeclared_arguments}
    found.difference_update(front.arguments or ())
    structured = (found & traits.structured_at_source()) - traits.used_as_text
    return {
        "found": sorted(found),
        "structured": sorted(structured),
        "changesValues": traits.changes_values,
    }


def _unused(front: FrontMatter, context: Context) -> list[Problem]:
    return [
        location.warning(f"argument '{name}' is never used")
        for name, location in front.argument_locations.items()
        if name not in context.used
    ]


def compile_draft(
    name: str,
    text: str,
    base: FilePrompt | None,
    preferred: Mapping[str, FilePrompt],
    served: Sequence[Mapping[str, FilePrompt]],
    limits: Limits,
    edited: Mapping[str, File],
) -> CompiledPrompt:
    """Compile text that is in no file. Its partials never come from the disk.

    Each comes from the first of these that has its path: `edited`, the prompt of this name in
    `preferred`, the others there if they agree, `base` (the version being edited), and `served`.
    """
    try:
        check_name(name)
    except ValueError as reason:
        raise InvalidArguments(f"Invalid name: {reason}") from None

    def read(path: str) -> File:
        if path in edited:
            return edited[path]
        agreed = [*_holders_by_copy(path, preferred).values()]
        for prompt in (preferred.get(name), agreed[0] if len(agreed) == 1 else None, base):
            if prompt and path in prompt.dependencies:
                return prompt.dependencies[path]
        return served_file(path, served)

    path = base.source.path if base and base.name == name else name + SUFFIX
    with as_invalid_prompt():
        return compile_prompt(name, File(path, text.encode()), read, limits)


def served_file(path: str, served: Sequence[Mapping[str, FilePrompt]]) -> File:
    """From the first of these sets of prompts that has it."""
    for prompts in served:
        copies = _holders_by_copy(path, prompts)
        if len(copies) > 1:
            first, second, *_ = sorted(prompt.name for prompt in copies.values())
            raise Unreadable(f"{first} and {second} hold different copies; push the folder")
        for prompt in copies.values():
            return prompt.dependencies[path]
    raise Missing("a draft can use only the files that served prompts already use, or new partials")


def _holders_by_copy(path: str, prompts: Mapping[str, FilePrompt]) -> dict[str, FilePrompt]:
    return {p.dependencies[path].digest: p for p in prompts.values() if path in p.dependencies}


@contextmanager
def as_invalid_prompt() -> Iterator[None]:
    try:
        yield
    except BrokenFile as broken:
        raise invalid_prompts([broken.problem]) from None


def invalid_prompts(problems: list[Problem]) -> InvalidPrompt:
    more = f" (and {len(problems) - 1} more)" if len(problems) > 1 else ""
    first = problems[0]
    return InvalidPrompt(
        f"Invalid prompt: {first.file}:{first.line}: {first.message}{more}",
        data={"problems": [problem.as_json() for problem in problems]},
    )


def host_warnings(prompt: CompiledPrompt, path: str) -> Iterator[Problem]:
    """What is valid in a prompt, but known to go wrong in some MCP hosts."""
    top = Location(path)
    if not prompt.description:
        yield top.warning("there is no 'description', so hosts list this prompt by name alone")
    optional = None
    for argument in prompt.arguments:
        if not argument.required:
            optional = optional or argument
        elif optional:
            yield prompt.argument_locations.get(argument.name, top).warning(
                f"required argument '{argument.name}' comes after optional '{optional.name}'; "
                f"Claude Code passes arguments by position, so declare the required ones first"
            )
