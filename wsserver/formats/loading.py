"""Compiles a file of any format."""

from dataclasses import replace

from wsserver.formats import commands, jinja
from wsserver.formats.detection import NATIVE, READERS, Detection
from wsserver.formats.translation import Translation
from wsserver.limits import Limits, describe_limit
from wsserver.prompt.cases.model import Case
from wsserver.prompt.compiler import NO_TEXT, CompiledPrompt, compile_despite_doubts
from wsserver.prompt.files import File, Reader, reader_of
from wsserver.prompt.names import name_of
from wsserver.prompt.problems import BrokenFile, Location
from wsserver.prompt.reading import Reading
from wsserver.prompt.settings.reader import read_config
from wsserver.prompt.settings.shared_files import SharedFiles
from wsserver.prompt.yaml_tree import Node

_AMBIGUOUS = (
    "this is read as a template of ours, though Claude Code's commands lie in such folders; "
    "settle it with 'format: native', or with --format claude"
)


def load(
    file: File, detection: Detection, read: Reader, limits: Limits
) -> tuple[CompiledPrompt, str] | None:
    """The prompt and its format, or None if the file turns out to be none. Raises BrokenFile."""
    top = Location(file.path)
    try:
        name = name_of(detection.path)
    except ValueError as reason:
        raise top.error(f"{reason}; rename the file") from None
    if detection.format == NATIVE:
        return compile_despite_doubts(name, file, read, limits, Reading()), NATIVE
    if len(file.data) > limits.max_file_bytes:
        raise top.error(f"the file is too large: {describe_limit(limits, 'max_file_bytes')}")
    if detection.is_ambiguous and commands.is_template(file, read, limits):
        return _as_template(name, file, read, limits), NATIVE
    if detection.format == jinja.NAME:
        return jinja.load(file, detection.path, read, limits), jinja.NAME
    if not file.text().strip():
        raise top.error(NO_TEXT)
    translation = READERS[detection.format](file.text(), file.path)
    if translation is None:
        return None
    if detection.is_ambiguous:
        translation.warnings += commands.unfilled_tags(file)
    return compile_translation(translation, detection.path, limits, read), detection.format


def compile_translation(
    translation: Translation, path: str, limits: Limits, read: Reader | None = None
) -> CompiledPrompt:
    """`read` is for the files that its cases and its config name."""
    top = Location(translation.file)
    try:
        source = File(path, translation.source().encode())
        read = read or reader_of({})
        prompt = compile_despite_doubts(name_of(path), source, read, limits, Reading())
    except BrokenFile as broken:
        raise top.error(f"in its translation, {broken.problem.message}") from None
    except (TypeError, UnicodeEncodeError):
        raise top.error("it holds data that nests too deeply, or is not valid Unicode") from None
    # Those of a file of cases. The reader has placed the others.
    doubts = (each for each in prompt.warnings if each.severity == "error" and each.file != path)
    warnings = {*translation.warnings, *doubts}
    if prompt.config_problems:
        # Read again, for the lines of the file that its author has.
        files = SharedFiles(reader_of(prompt.dependencies), limits, Reading())
        warnings.update(
            read_config(translation.config, Node(top, translation.config_nodes), files)[1]
        )
    if prompt.suite and translation.tests:
        # They start on the translation's second line.
        start = Location(translation.file, translation.tests.line - 2)
        cases = tuple(_in_own_file(case, path, start) for case in prompt.suite.cases)
        prompt = replace(prompt, suite=replace(prompt.suite, cases=cases))
        warnings |= {replace(case.problem, severity="warning") for case in cases if case.problem}
    return replace(prompt, warnings=tuple(sorted(warnings)), argument_locations={})


def _in_own_file(case: Case, path: str, start: Location) -> Case:
    if (problem := case.problem) and problem.file == path:
        problem = replace(problem, file=start.file, line=start.line + problem.line)
    if (location := case.location).file == path:
        location = Location(start.file, start.line + location.line)
    return replace(case, location=location, problem=problem)


def _as_template(name: str, file: File, read: Reader, limits: Limits) -> CompiledPrompt:
    try:
        prompt = compile_despite_doubts(name, file, read, limits, Reading())
    except BrokenFile as broken:
        message = f"{broken.problem.message} ({_AMBIGUOUS})"
        raise BrokenFile(replace(broken.problem, message=message)) from None
    return replace(prompt, warnings=(Location(file.path).warning(_AMBIGUOUS), *prompt.warnings))
